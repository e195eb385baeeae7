// Each load must stay: folded to `undef`, it would pass the check as one number and index as another.
use core::sync::atomic::Ordering::Relaxed;
use cuda_std::{prelude::*, shared};

#[kernel]
pub fn plain(out: &mut [u32; 4]) {
    out[shared![u32; 4].get(1) as usize] = 1;
}

#[kernel]
pub fn atomic(out: &mut [u32; 4]) {
    out[shared![u32; 4].as_atomics()[2].load(Relaxed) as usize] = 1;
}
//@ 2 of: ld\.(relaxed\.cta\.)?shared
// The counts are for one body.
//@ flags: --disable-pass fast-path
