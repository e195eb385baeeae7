//! Runs each case natively and on the GPU, on the same seeded inputs.

use crate::{
    Check,
    gpu::{Gpu, Variant, download, run, upload},
};
use anyhow::{Result, ensure};
use differential_case::{Case, Input, Output};
use gpu_test_kernels::cases;
use warpkiln::cust::context::{CurrentContext, ResourceLimit};

const THREADS: u32 = 4096;

pub fn tests(variant: Variant) -> impl Iterator<Item = (&'static str, Check)> {
    // With contraction on, floats may differ from the host's by design.
    let cases = cases::ALL.iter().filter(move |_| variant != Variant::Default);
    cases.map(|case| (case.kernel, Box::new(|gpu: &Gpu| compare(gpu, case)) as Check))
}

fn compare(gpu: &Gpu, case: &Case) -> Result<()> {
    // With recursion or indirect calls, the driver cannot work out the stack that a kernel needs.
    CurrentContext::set_resource_limit(ResourceLimit::StackSize, 16 << 10)?;
    let mut random = fastrand::Rng::with_seed(0x5eed);
    let inputs: Vec<Input> =
        (0..THREADS).map(|_| [(); 4].map(|()| awkward_word(&mut random))).collect();
    let (on_gpu, outputs) = (upload(&inputs)?, upload(&vec![Output::EMPTY; inputs.len()])?);
    run!(
        gpu,
        case.kernel,
        THREADS / 64,
        64,
        (on_gpu.as_device_ptr(), on_gpu.len(), outputs.as_device_ptr())
    )?;

    for (input, found) in inputs.iter().zip(download(&outputs)?) {
        let mut expected = Output::EMPTY;
        (case.native)(input, &mut expected);
        ensure!(
            found.length == expected.length,
            "{} words, not {}, for {input:#x?}",
            found.length,
            expected.length
        );
        for (index, (found, expected)) in found.words.into_iter().zip(expected.words).enumerate() {
            ensure!(
                found.abs_diff(expected) <= case.tolerance,
                "word {index} is {found:#x}, not {expected:#x}, for {input:x?}"
            );
        }
    }
    Ok(())
}

/// Mostly values at the edges of some integer or float type, where lowerings go wrong.
fn awkward_word(random: &mut fastrand::Rng) -> u64 {
    let sign = if random.bool() { 1.0 } else { -1.0 };
    let float = sign
        * match random.u8(..4) {
            0 => f64::from(random.u16(..700)) / 2.0,
            1 => 2f64.powi(random.i32(-150..130)),
            2 => random.f64() * 2f64.powi(random.i32(-4..130)),
            _ => [0.0, f64::INFINITY, f64::NAN, f64::MAX][random.usize(..4)],
        };
    let nudge = random.i64(-1..=1);
    match random.u8(..8) {
        0 => 0u64.wrapping_add_signed(nudge),
        1 => (1u64 << random.u32(..64)).wrapping_add_signed(nudge),
        2 => (u64::MAX << random.u32(..64)).wrapping_add_signed(nudge),
        3 => random.u64(..) >> random.u32(..64),
        4 => float.to_bits().wrapping_add_signed(nudge),
        5 => u64::from((float as f32).to_bits()).wrapping_add_signed(nudge),
        _ => random.u64(..),
    }
}
