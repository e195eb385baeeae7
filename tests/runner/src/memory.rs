use crate::gpu::{Gpu, NamedCheck, download, expect, run, upload};
use anyhow::Result;
use warpkiln::cust::prelude::CopyDestination;

pub const TESTS: &[NamedCheck] = &[
    ("statics_that_the_host_sees", statics),
    ("first_shared_address_is_not_null", first_shared_address),
    ("two_shared_arrays", two_shared_arrays),
    ("fma_contraction", fma_contraction),
];

fn statics(gpu: &Gpu) -> Result<()> {
    gpu.module.get_global(c"SET_BY_HOST")?.copy_from(&[10u32, 20, 30, 40])?;
    let out = upload(&[0u32; 4])?;
    for _ in 0..2 {
        run!(gpu, "use_statics", 1, 4, (out.as_device_ptr()))?;
    }
    let mut launches = 0u32;
    gpu.module.get_global(c"LAUNCHES")?.copy_to(&mut launches)?;
    expect((download(&out)?, launches), (vec![10, 21, 34, 49], 42))
}

fn first_shared_address(gpu: &Gpu) -> Result<()> {
    let (choose, out) = (upload(&[0u32])?, upload(&[9u32; 2])?);
    run!(gpu, "first_shared_address", 1, 1, (choose.as_device_ptr(), out.as_device_ptr()))?;
    expect(download(&out)?, vec![0, 5])
}

fn two_shared_arrays(gpu: &Gpu) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut values = [(); 64].map(|()| random.u32(..));
    let (flags, out) = (upload(&values)?, upload(&[0u32; 64])?);
    run!(
        gpu,
        "two_shared_arrays",
        1,
        64,
        (flags.as_device_ptr(), flags.len(), out.as_device_ptr())
    )?;
    values.reverse();
    expect(download(&out)?, values.into())
}

fn fma_contraction(gpu: &Gpu) -> Result<()> {
    let two_to = |power| 2f32.powi(power);
    let (a, c, out) =
        (upload(&[1.0 + two_to(-12)])?, upload(&[-1.0 - two_to(-11)])?, upload(&[f32::NAN])?);
    run!(gpu, "multiply_add", 1, 1, (a.as_device_ptr(), c.as_device_ptr(), out.as_device_ptr()))?;
    expect(download(&out)?[0], if gpu.variant.contracts() { two_to(-24) } else { 0.0 })
}
