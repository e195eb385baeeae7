//! Linking with CUDA C++, both ways.

pub mod calls;
pub mod exports;
pub mod joined;
mod signature;
mod survey;

pub use survey::Survey;
