//! Everything that Warpkiln's macros, device library, back end and host library must agree on.
//!
//! A project can take those four from different releases, and each then has its own copy of this crate. So
//! each states its [`VERSION`] in what it hands to the next, which refuses any other.

#![no_std]
#![warn(missing_docs)]

pub mod convergence;
pub mod instance;
pub mod kernel;
pub mod manifest;
pub mod runtime;
pub mod symbols;
mod text;

pub use text::Text;

/// Raise it with any change to a name, a layout or a meaning in this crate. Version 0 had no number.
pub const VERSION: u64 = 1;

/// The error for the part `other`, which has `version`, as the part `own` reports it.
pub const fn mismatch(other: &str, version: u64, own: &str) -> Text {
    Text::new(&[other, " has version "])
        .number(version)
        .then(&[" of Warpkiln's ABI, and ", own, " has version "])
        .number(VERSION)
        .then(&["\nhelp: take warpkiln, warpkiln-std and warpkiln-build from the same release"])
}

/// Panics with the [`mismatch`], if there is one. In a constant, that fails the build.
#[track_caller]
pub const fn expect_version(other: &str, version: u64, own: &str) {
    assert!(version == VERSION, "{}", mismatch(other, version, own).as_str());
}

#[test]
#[should_panic(
    expected = "the builder has version 120 of Warpkiln's ABI, and the host has version"
)]
fn a_mismatch_names_both_versions() {
    expect_version("the builder", VERSION, "the host");
    expect_version("the builder", 120, "the host");
}
