//! Typed memory. It does not build on `cust`'s `DeviceBuffer`, whose slices outlive it and whose casts can free it twice.

// Each uses only those above it.

pub mod allocation;

pub mod view;

mod copies;

pub mod shaped;

pub mod buffer;

pub mod captured;
mod parts;
pub mod pinned;
