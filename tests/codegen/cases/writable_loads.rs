// What another thread may write must not be read through a cache that is never refreshed.
use core::{
    cell::Cell,
    sync::atomic::{AtomicU32, Ordering},
};
use cuda_std::kernel;

#[kernel]
pub unsafe fn poll(flags: &[AtomicU32], cell: &Cell<u32>, raw: *const u32, unique: &mut u32, out: *mut u32) {
    while flags[0].load(Ordering::Acquire) == 0 {}
    unsafe { out.write(cell.get() + *raw + *unique) };
}
//@ lacks: \.nc
//@ has: ld\.acquire\.sys\.global\.u32
//@ flags: --trap-only
