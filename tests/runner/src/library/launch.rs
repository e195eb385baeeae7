use super::{Library, Named, collect};
use crate::gpu::expect_each;
use anyhow::{Result, ensure};
use device_library::launch::*;
use warpkiln::cust::{function::FunctionAttribute, launch};

pub const TESTS: &[Named] = &[
    ("launch_bounds", bounds),
    ("launch_bounds_in_the_driver", enforced),
    ("register_cap", registers),
];

macro_rules! check {
    ($library:expr, $kernel:ident, $block:expr) => {
        expect_each(collect!($library, $kernel, 2, $block, (5)), |i| churn(i as u32, 5))?
    };
}

fn bounds(library: &Library) -> Result<()> {
    check!(library, AtMost_96Kernel, (48, 2));
    check!(library, Exactly_8By_4Kernel, (8, 4));
    check!(library, UnboundedKernel, (97, 1));
    check!(library, CappedAt_40Kernel, 64);
    check!(library, FourOf_256Kernel, 64);
    Ok(())
}

fn enforced(library: &Library) -> Result<()> {
    let out = library.device.zeroed::<u32>(100)?;
    for (kernel, block, fits) in
        [("unbounded", 97, true), ("at_most_96", 97, false), ("exactly_8_by_4", 32, false)]
    {
        let (function, stream) = library.raw(kernel)?;
        // SAFETY: the arguments are the kernel's.
        let outcome = unsafe {
            launch!(function<<<1, block, 0, stream>>>(5u32, out.as_device_ptr(), out.len()))
        };
        ensure!(outcome.is_ok() == fits, "`{kernel}` gave {outcome:?} for a block of {block}");
    }
    Ok(())
}

fn registers(library: &Library) -> Result<()> {
    for (kernel, allowed) in
        [("unbounded", 65..=255), ("capped_at_40", 1..=40), ("four_of_256", 1..=64)]
    {
        let used = library.raw(kernel)?.0.get_attribute(FunctionAttribute::NumRegisters)?;
        ensure!(allowed.contains(&used), "`{kernel}` has {used} registers");
    }
    Ok(())
}
