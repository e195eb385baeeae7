//! Kernels that panic when `index` is 4, and one that checks nothing.

use cuda_std::kernel;

#[kernel]
pub fn index_slice(values: &[u32], index: usize, out: &mut u32) {
    *out = values[index];
}

#[kernel]
pub fn unwrap_option(values: &[u32], index: usize, out: &mut u32) {
    *out = values.iter().skip(index).copied().max().unwrap();
}

/// Only the dev profile checks for overflow.
#[kernel]
pub fn subtract(values: &[u32], index: usize, out: &mut u32) {
    *out = values[0] + (3 - index as u32);
}

/// The line of the store below.
pub const WILD_STORE_LINE: u32 = line!() + 4;

#[kernel]
pub unsafe fn wild_store(out: *mut u32, index: usize) {
    unsafe { out.add(index).write(1) }
}
