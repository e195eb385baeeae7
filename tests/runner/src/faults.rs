//! A panic or a wild store fails the launch.

use crate::{
    gpu::{Gpu, download, expect, run, upload},
    tests::Check,
};
use anyhow::Result;
use differential_harness::Variant;
use warpkiln::cust::error::CudaError;

pub fn tests(variant: Variant) -> Vec<(&'static str, Check)> {
    let mut kernels = vec![
        ("panic_on_index", "index_slice", 13),
        ("panic_on_unwrap", "unwrap_option", 13),
        ("panic_after_variables", "inspect", 31),
    ];
    if matches!(variant, Variant::Dev | Variant::Unoptimised | Variant::Debug) {
        kernels.push(("panic_on_overflow", "subtract", 10));
    }
    kernels
        .into_iter()
        .map(|(name, kernel, at_three)| {
            (name, Box::new(move |gpu: &Gpu| fails_at_four(gpu, kernel, at_three)) as Check)
        })
        .chain([("wild_store", Box::new(wild_store) as Check)])
        .collect()
}

fn fails_at_four(gpu: &Gpu, kernel: &str, at_three: u32) -> Result<()> {
    // The fifth value is there to be read, so only the check can make the launch fail.
    let (values, out) = (upload(&[10u32, 11, 12, 13, 14])?, upload(&[0u32])?);
    run!(gpu, kernel, 1, 1, (values.as_device_ptr(), 4usize, 3usize, out.as_device_ptr()))?;
    expect(download(&out)?[0], at_three)?;
    let outcome =
        run!(gpu, kernel, 1, 1, (values.as_device_ptr(), 4usize, 4usize, out.as_device_ptr()));
    expect(outcome, Err(CudaError::AssertError))?;
    let (said, file) =
        (warpkiln::take_panic(), if kernel == "inspect" { "debugging.rs" } else { "faults.rs" });
    anyhow::ensure!(said.as_ref().is_some_and(|said| said.file.ends_with(file)), "{said:?}");
    Ok(())
}

fn wild_store(gpu: &Gpu) -> Result<()> {
    let out = upload(&[0u32])?;
    let outcome = run!(gpu, "wild_store", 1, 1, (out.as_device_ptr(), 1usize << 40));
    anyhow::ensure!(outcome.is_err(), "the launch succeeded");
    Ok(())
}
