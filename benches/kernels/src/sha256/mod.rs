use cuda_std::prelude::*;

mod rounds;

/// Each message is `length` words, and is already padded to whole blocks.
#[kernel]
pub fn sha256(words: &[u32], length: usize, digests: Output<[u32; 8]>) {
    for (i, digest) in digests {
        let mut state = rounds::INITIAL;
        for block in 0..length / 16 {
            rounds::compress(&mut state, words, i * length + block * 16);
        }
        *digest = state;
    }
}
