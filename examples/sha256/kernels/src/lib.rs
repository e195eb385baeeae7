#![no_std]

use cuda_std::{Output, kernel};
use sha2::{Digest, Sha256};

pub type Hash = [u8; 32];

/// Hashes one message in each thread. Message `i` is `text[bounds[i]..bounds[i + 1]]`.
#[kernel]
pub fn sha256(text: &[u8], bounds: &[usize], hashes: Output<Hash>) {
    for (i, hash) in hashes {
        *hash = Sha256::digest(&text[bounds[i]..bounds[i + 1]]).into();
    }
}
