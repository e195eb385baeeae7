use super::{Input, Output, bytes, encoding::put_bytes};
use core::hint::black_box;
use sha2::{Digest, Sha256, Sha512};

/// SHA-512 and SHA-256 of "abc", then of up to 300 bytes fed in two pieces.
pub fn sha2(x: &Input, out: &mut Output) {
    put_bytes(out, &Sha512::digest(black_box(b"abc")));
    put_bytes(out, &Sha256::digest(black_box(b"abc")));

    let message = bytes::<300>(x);
    let message = &message[..x[0] as usize % 301];
    let (head, tail) = message.split_at(x[1] as usize % (message.len() + 1));
    put_bytes(out, &Sha512::new().chain_update(head).chain_update(tail).finalize());
    put_bytes(out, &Sha256::new().chain_update(head).chain_update(tail).finalize());
}

/// Hashes no bytes, then a keyed tree of up to three chunks with extended output.
pub fn blake3(x: &Input, out: &mut Output) {
    put_bytes(out, blake3::hash(black_box(b"")).as_bytes());

    let message = bytes::<2500>(x);
    let mut hasher = blake3::Hasher::new_keyed(&bytes(x));
    hasher.update(&message[..x[0] as usize % 2501]);
    let mut digest = [0; 100];
    hasher.finalize_xof().fill(&mut digest);
    put_bytes(out, &digest);
}
