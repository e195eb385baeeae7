//! Rewrites today's LLVM IR into the subset that every supported libnvvm compiles correctly.
//!
//! Both dialects get the same rewrites, `freeze` apart, so that the path that most GPUs run is the one
//! tested for all. Each file says what libnvvm does without it.

pub mod allow_list;
pub mod atomics;
mod bit_operations;
pub mod constant_expressions;
pub mod endless_loops;
mod float_bits;
mod float_maths;
pub mod freezes;
pub mod helpers;
pub mod hints;
mod integer_arithmetic;
mod overlapping_copies;
pub mod read_only_data;
pub mod returned_arguments;
pub mod rules;
pub mod signatures;
mod site;
pub mod stack_slots;
mod vectors;
pub mod wide_integers;

use site::{Site, intrinsic_family, signature};
