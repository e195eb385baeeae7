//! What the program that builds the test modules and the one that runs them share.

pub mod chains;
mod compare;
mod inputs;
pub mod jit;
mod module;

pub use compare::{Expected, compare};
pub use inputs::inputs;
pub use module::{Recorded, Suite, TestModule, Variant, relabel_for_hopper};
