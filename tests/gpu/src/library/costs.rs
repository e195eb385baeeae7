//! Measures what panic messages cost the kernels that do not panic.

use super::random;
use crate::gpu::{Gpu, upload};
use anyhow::{Context, Result};
use library_test_kernels::costs::KERNELS;
use test_harness::TestModule;
use warpkiln::cust::{function::FunctionAttribute::*, prelude::*};

const ROUNDS: usize = 51;

pub fn measure(modules: &[TestModule]) -> Result<()> {
    let named = |name| {
        modules
            .iter()
            .find(|module| module.name == name)
            .with_context(|| format!("there is no {name}"))
    };
    let gpu = Gpu::load(named("library.default")?)?;
    let (trap_only, stream) =
        (warpkiln::load_ptx(&named("library.switched")?.text("ptx")?)?, &gpu.stream);
    println!("With messages / trap-only. Times are medians of {ROUNDS} launches, taken in turn.");
    for (kernel, n) in KERNELS {
        let [a, b, out] = [0, 1, 2].map(|extra| upload(&random(n * n + extra, fastrand::Rng::f32)));
        let (a, b, out, grid) = (a?, b?, out?, (n as u32 / 16, n as u32 / 16));
        let time = |function: &Function| -> Result<f32> {
            let [start, end] = [Event::new(EventFlags::DEFAULT)?, Event::new(EventFlags::DEFAULT)?];
            start.record(stream)?;
            // SAFETY: these kernels all take two slices and a picture, and each buffer has `n * n` values.
            unsafe {
                launch!(function<<<grid, (16, 16), 0, stream>>>(a.as_device_ptr(), n * n, b.as_device_ptr(), n * n, out.as_device_ptr(), n, n))?;
            }
            end.record(stream)?;
            end.synchronize()?;
            Ok(end.elapsed_time_f32(&start)?)
        };
        let functions = [gpu.module.get_function(kernel)?, trap_only.get_function(kernel)?];
        let mut times = [Vec::new(), Vec::new()];
        for side in (0..2 * ROUNDS).map(|turn| turn % 2) {
            times[side].push(time(&functions[side])?);
        }
        let [speaking, silent] =
            times.map(|mut times| *times.select_nth_unstable_by(ROUNDS / 2, f32::total_cmp).1);
        let both = |read: &dyn Fn(&Function) -> Result<i32>| {
            anyhow::Ok(format!("{}/{}", read(&functions[0])?, read(&functions[1])?))
        };
        println!(
            "{kernel:22} time {:.3} ({silent:.3} ms), registers {}, stack bytes {}, blocks on a multiprocessor {}",
            speaking / silent,
            both(&|function| Ok(function.get_attribute(NumRegisters)?))?,
            both(&|function| Ok(function.get_attribute(LocalSizeBytes)?))?,
            both(&|function| Ok(
                function.max_active_blocks_per_multiprocessor((16, 16).into(), 0)? as i32
            ))?,
        );
    }
    Ok(())
}
