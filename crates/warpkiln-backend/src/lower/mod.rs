//! Turns a linked Rust program into a GPU program.

pub mod attributes;
pub mod by_value;
pub mod call_context;
mod closures;
pub mod collectives;
pub mod constants;
pub mod entries;
pub mod exports;
pub mod formatting;
pub mod half_floats;
pub mod local_statics;
pub mod maths;
mod names;
pub mod panics;
pub mod runtime;
pub mod shared_memory;
mod sites;
pub mod statics;
pub mod unrolling;
pub mod variables;
