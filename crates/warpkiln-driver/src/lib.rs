//! Finds NVIDIA's real CUDA driver at run time.
//!
//! A CUDA toolkit ships a stub with the driver's name, meant only for linking. The dynamic loader
//! takes whichever comes first; this crate looks inside each candidate and never loads the stub.

#![warn(missing_docs)]

mod calls;
mod copy;
mod elf;
mod error;
mod files;
mod inspect;
mod ld_cache;
mod links;
mod load;
mod loader;
mod mounts;
mod search;
pub mod versions;
pub mod witness;

pub use calls::{CallError, Gpu};
pub use error::Error;
pub use files::DriverFiles;
pub use inspect::Verdict;
pub use load::Driver;
pub use loader::{Loader, Lookup};
pub use search::{Candidate, LIBCUDA_SETTING, Origin, Search};
