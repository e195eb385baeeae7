//! Statics, locks, and kernels that share a name.

use core::sync::atomic::{self, Ordering::*};
use cuda_std::{Constant, atomic::AtomicU32, constant, grid, prelude::*};

static TOTAL: atomic::AtomicU32 = atomic::AtomicU32::new(5);
/// Its first value holds a pointer, which the loader relocates.
static NAMED: (atomic::AtomicU32, &str) = (atomic::AtomicU32::new(0), "abc");

fn next_total() -> u32 {
    TOTAL.fetch_add(1, Relaxed)
        + 100
            * (NAMED.0.fetch_add(1, Relaxed)
                + u32::from(core::hint::black_box(&NAMED).1.as_bytes()[2] - b'c'))
}

pub fn total_on_host() -> u32 {
    TOTAL.load(Relaxed)
}

#[kernel]
pub fn count_launches(out: &mut u32) {
    *out = next_total();
}

/// Each block's first thread takes the lock by another of the atomics' operations, and holds it for a while.
#[kernel]
pub fn spin(cells: &[AtomicU32; 3]) {
    let [lock, count, has_arrived] = cells;
    if thread::thread_idx_x() != 0 {
        return;
    }
    has_arrived.fetch_add(1, Relaxed);
    while match thread::block_idx_x() % 4 {
        0 => lock.fetch_or(1, Acquire),
        1 => lock.fetch_max(1, Acquire),
        2 => lock.update(Acquire, |_| 1),
        _ => lock.swap(1, Acquire),
    } != 0
    {}
    let before = count.load(Relaxed);
    while has_arrived.fetch_add(0, Relaxed) < thread::grid_dim_x() {}
    count.store(before + 1, Relaxed);
    lock.store(0, Release);
}

#[kernel]
pub fn count_after_all(count: &AtomicU32, out: Output<u32>) {
    count.fetch_add(1, Relaxed);
    grid::sync();
    out.into_iter().for_each(|(_, out)| *out = count.load(Relaxed));
}

/// The helper crate has a kernel and a constant of these names too.
#[kernel]
pub fn count_up(start: u32, out: Output<u32>) {
    out.into_iter().for_each(|(i, out)| *out = start + *STEP * 2 * i as u32);
}

#[constant]
pub static STEP: Constant<u32> = Constant::new(1);

/// A kind of parameter that `cuda_std` does not know: a slice whose indices wrap around.
#[repr(transparent)]
pub struct Ring<'a, T>(&'a [T]);

// SAFETY: it is laid out as the slice, and only reads it.
#[expect(unsafe_code)]
unsafe impl<'a, T> cuda_std::parameter::Parameter<'a> for Ring<'a, T> {
    type Element = T;
    type Access = cuda_std::parameter::Reads;
    type Extent = cuda_std::parameter::Slice;
    const NAME: &'static str = "Ring";
}

#[kernel]
pub fn repeat(ring: Ring<u16>, out: Output<u16>) {
    out.into_iter().for_each(|(i, out)| *out = ring.0[i % ring.0.len()]);
}
