use super::collect;
use crate::gpu::{Gpu, NamedCheck, expect_each};
use anyhow::{Result, ensure};
use library_test_kernels::launch::churn;
use warpkiln::cust::function::FunctionAttribute;

pub const TESTS: &[NamedCheck] = &[("launch_bounds", bounds), ("register_cap", registers)];

fn check(gpu: &Gpu, kernel: &str, block: (u32, u32)) -> Result<()> {
    expect_each(collect!(gpu, kernel, 2, block, (5u32)), |i| churn(i as u32, 5))
}

fn bounds(gpu: &Gpu) -> Result<()> {
    for (kernel, fitting, refused) in
        [("at_most_96", (48, 2), (97, 1)), ("exactly_8_by_4", (8, 4), (32, 1))]
    {
        check(gpu, kernel, fitting)?;
        check(gpu, "unbounded", refused)?;
        ensure!(check(gpu, kernel, refused).is_err(), "`{kernel}` ran with a block of {refused:?}");
    }
    Ok(())
}

fn registers(gpu: &Gpu) -> Result<()> {
    for (kernel, allowed) in
        [("unbounded", 65..=255), ("capped_at_40", 1..=40), ("four_of_256", 1..=64)]
    {
        check(gpu, kernel, (64, 1))?;
        let used =
            gpu.module.get_function(kernel)?.get_attribute(FunctionAttribute::NumRegisters)?;
        ensure!(allowed.contains(&used), "`{kernel}` has {used} registers");
    }
    Ok(())
}
