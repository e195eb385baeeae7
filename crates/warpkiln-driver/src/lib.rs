//! Finds NVIDIA's real CUDA driver at run time.
//!
//! A CUDA toolkit ships a stub with the driver's name, meant only for linking. The dynamic loader
//! takes whichever comes first; this crate looks inside each candidate and never loads the stub.

#![warn(missing_docs)]

mod error;
mod inspect;
mod ld_cache;
mod load;
mod search;

pub use error::Error;
pub use inspect::Verdict;
pub use load::Driver;
pub use search::{Candidate, LIBCUDA_SETTING, Origin, Search};
