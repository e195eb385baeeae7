#![no_std]

use cuda_std::{kernel, thread};
use sha2::{Digest, Sha256};

pub type Hash = [u8; 32];

/// Hashes one message in each thread. Message `i` is `text[bounds[i]..bounds[i + 1]]`.
///
/// # Safety
/// `hashes` has room for one hash for each message, and the launch is one-dimensional.
#[kernel]
pub unsafe fn sha256(text: &[u8], bounds: &[usize], hashes: *mut Hash) {
    let i = thread::index_1d() as usize;
    if i + 1 < bounds.len() {
        let hash = Sha256::digest(&text[bounds[i]..bounds[i + 1]]);
        // SAFETY: `i` is in bounds, and no other thread has it.
        unsafe { hashes.add(i).write(hash.into()) };
    }
}
