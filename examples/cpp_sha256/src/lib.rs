//! The sha2 crate, as a function that main.cu's kernel calls.

use sha2::{Digest, Sha256};

/// Hashes `length` bytes.
///
/// # Safety
/// `text` is not null, and points to that many.
#[cuda_std::externally_visible]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sha256(text: *const u8, length: usize, digest: &mut [u8; 32]) {
    // SAFETY: as the caller promises.
    *digest = Sha256::digest(unsafe { std::slice::from_raw_parts(text, length) }).into();
}
