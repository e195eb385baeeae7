//! The device side of `cuda_std`'s tests. `tests/runner/src/library/` has the host's.

#![no_std]
#![cfg_attr(target_os = "cuda", feature(asm_experimental_arch))]
// The host half of each test is the only caller, and states what it relies on.
#![allow(clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks)]

#[cfg(not(target_os = "cuda"))]
extern crate std;

#[cfg(any(target_feature = "compute_90a", not(target_os = "cuda")))]
pub mod clusters;
#[cfg(any(target_feature = "compute_90a", not(target_os = "cuda")))]
pub mod copies;
pub mod costs;
pub mod launch;
pub mod loops;
#[cfg(any(target_feature = "compute_90a", not(target_os = "cuda")))]
pub mod matrices;
pub mod memory;
pub mod messages;
pub mod outputs;
pub mod rows;
pub mod threads;

use cuda_std::Output;

/// Stores a thread's one result.
#[inline(always)]
fn put<T>(mut out: Output<T>, value: T) {
    if let Some((_, out)) = out.own() {
        *out = value;
    }
}
