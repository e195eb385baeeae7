#![no_std]

use cuda_std::{Output, kernel};
use ed25519_dalek::{Signature, Verifier, VerifyingKey};

pub type Key = [u8; 32];
pub type SignatureBytes = [u8; 64];

/// The same function runs on the host, to check the GPU's verdicts.
pub fn is_genuine(key: &Key, message: &[u8], signature: &SignatureBytes) -> bool {
    VerifyingKey::from_bytes(key)
        .is_ok_and(|key| key.verify(message, &Signature::from_bytes(signature)).is_ok())
}

/// Verifies one signature in each thread, writing 1 for a genuine one and 0 for a forgery. Message
/// `i` is `text[bounds[i]..bounds[i + 1]]`.
#[kernel]
pub fn verify(
    keys: &[Key],
    signatures: &[SignatureBytes],
    text: &[u8],
    bounds: &[usize],
    verdicts: Output<u8>,
) {
    for (i, verdict) in verdicts {
        *verdict = is_genuine(&keys[i], &text[bounds[i]..bounds[i + 1]], &signatures[i]).into();
    }
}
