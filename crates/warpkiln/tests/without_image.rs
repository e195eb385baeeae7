//! The CPU executor with no build for the GPU to list a module's statics.

use cuda_std::kernel;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use warpkiln::{Device, Launch, WithoutImage};

static LAUNCHES: AtomicU32 = AtomicU32::new(10);

#[kernel]
fn count(out: &mut u32) {
    *out = LAUNCHES.fetch_add(1, Relaxed);
}

#[test]
fn statics_start_again_at_each_load_and_are_not_the_hosts() -> warpkiln::Result<()> {
    let device = Device::cpu();
    LAUNCHES.store(77, Relaxed);
    for _ in 0..2 {
        let (count, mut out) =
            (device.load::<WithoutImage>()?.kernel::<CountKernel>()?, device.zeroed(1)?);
        for expected in [10, 11] {
            count.launch(Launch::new(1, 1), (&mut out,))?;
            assert_eq!(out.download()?, [expected]);
        }
    }
    assert_eq!(LAUNCHES.load(Relaxed), 77);
    Ok(())
}
