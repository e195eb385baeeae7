//! The host side of `cuda_std`'s tests, whose kernels are in `tests/library`.

mod copies;
pub mod costs;
mod launch;
pub mod legacy;
mod loops;
mod matrices;
mod memory;
mod outputs;
mod rows;
mod speech;
mod threads;

use crate::tests::{Kind, launches};
use test_harness::Variant;

pub fn tests(variant: Variant) -> Vec<(String, Kind)> {
    let mut tests = launches(&[
        outputs::TESTS,
        threads::TESTS,
        memory::TESTS,
        launch::TESTS,
        loops::TESTS,
        speech::TESTS,
    ]);
    tests.extend(rows::tests());
    if variant == Variant::Hopper {
        tests.extend(launches(&[copies::TESTS, matrices::TESTS]));
        tests.extend(matrices::products());
    }
    // Last, since each needs a new process.
    tests.extend(speech::faults(variant));
    if matches!(variant, Variant::Default | Variant::Modern) {
        tests.extend(loops::faults());
    }
    tests
}

fn random<T>(count: usize, make: impl Fn(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| make(&mut random)).collect()
}

/// Launches a kernel whose last parameter is an `Output` with an element for each thread, and returns that.
macro_rules! collect {
    ($gpu:expr, $kernel:expr, $grid:expr, $block:expr $(, shared $shared:expr)?, ($($argument:expr),*)) => {{
        use warpkiln::cust::function::{BlockSize, GridSize};
        let (grid, block) = (GridSize::from($grid), BlockSize::from($block));
        let threads = grid.x * grid.y * grid.z * block.x * block.y * block.z;
        let out = crate::gpu::upload(&vec![Default::default(); threads as usize])?;
        crate::gpu::run!($gpu, $kernel, grid, block $(, shared $shared)?, ($($argument,)* out.as_device_ptr(), out.len()))?;
        crate::gpu::download(&out)?
    }};
}
use collect;
