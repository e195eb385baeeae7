//! LLVM's optimiser, and our own passes for what safe Rust costs on a GPU.
//!
//! Apart from `contraction`, which a kernel has to ask for, none changes a result, which launches panic, or what
//! they say.

pub mod block_shape;
pub mod byte_swaps;
mod check_hoisting;
mod check_merging;
mod check_subsumption;
mod checks;
mod cloning;
mod constant_loops;
pub mod contraction;
mod division;
mod fast_path;
pub mod float_atomics;
pub mod formatting;
mod gathers;
pub mod hot_functions;
mod inclusive_ranges;
mod index_ranges;
pub mod inline_budget;
pub mod instruction_cache;
mod intervals;
mod launch_test;
mod local_arrays;
mod loop_versioning;
mod narrow_counters;
mod narrowing;
pub mod outlining;
mod polynomial;
mod prefetching;
pub mod read_only_loads;
mod reconvergence;
pub mod reductions;
mod small_copies;
mod speculation;
pub mod standard;
mod store_sinking;
mod symbolic_ranges;
pub mod tensor_registers;
mod trip_counts;
pub mod wide_products;
