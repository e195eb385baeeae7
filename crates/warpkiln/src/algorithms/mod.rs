//! Reductions, scans, filters, sorts and searches over a whole buffer, for any type and any closure.
//!
//! ```
//! use warpkiln::prelude::*;
//!
//! # fn main() -> warpkiln::Result<()> {
//! let device = Device::cpu();
//! let mut xs = device.upload(&[3.0f32, -1.0, 2.0])?;
//! assert_eq!(xs.iter().map(|x| x * x).sum()?, 14.0);
//! xs.sort()?;
//! assert_eq!(xs.filter(|&x| x > 0.0)?.download()?, [2.0, 3.0]);
//! # Ok(()) }
//! ```
//!
//! [`Sequence`] has the algorithms that read, and [`Sort`] those that work in place. They use only this crate's public
//! interface, and all their `unsafe` code is in the private module `kernels`.

#![deny(unsafe_code)]

// Each group uses only the groups above it.

mod integer;
mod keys;

#[allow(unsafe_code)]
#[allow(
    clippy::needless_range_loop,
    reason = "a loop is unrolled by its index, which keeps arrays in registers"
)]
mod kernels;

mod iter;

mod sequence;

mod sort;

pub use integer::Integer;
pub use iter::{Iter, Ranges};
pub use kernels::{Counting, Enumerate, Map, Source, Zip};
pub use keys::Key;
pub use sequence::Sequence;
pub use sort::Sort;
