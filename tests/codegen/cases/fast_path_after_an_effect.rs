// A thread that has added may not start again, so its second check panics where it is.
use cuda_std::{
    atomic::{AtomicU32, Ordering::Relaxed},
    prelude::*,
};

#[kernel]
pub fn count(keys: &[u32], bins: &[AtomicU32]) {
    let i = thread::index_1d() as usize;
    bins[0].fetch_add(1, Relaxed);
    bins[keys[i] as usize].fetch_add(1, Relaxed);
}
//@ IR has: define void @count\(([^}]|\}[^\n])*panic_bounds_check
//@ has: red\.relaxed\.gpu\S*\.add\.u32
