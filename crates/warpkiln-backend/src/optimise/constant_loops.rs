//! Unrolls a short loop whose trip count is a constant, as nvcc would. LLVM's limit is lower, and bounds checks
//! count against it. Unrolled, lookups in constant tables fold, and the checks merge.

use super::{local_arrays::iterations, loop_versioning::is_small_kernel};
use crate::{
    analysis::control_flow::{Flow, Loop},
    llvm::{Unrolling, Value},
};

const MOST_ITERATIONS: u64 = 33;
const MOST_INSTRUCTIONS: u64 = 800;

/// Returns whether it asked for any unrolling.
pub fn mark(function: Value) -> bool {
    let loops = if is_small_kernel(function) { Flow::of(function).loops() } else { Vec::new() };
    let is_short = |home: &&Loop| {
        iterations(home).is_some_and(|count| {
            count <= MOST_ITERATIONS
                && count * home.instructions().len() as u64 <= MOST_INSTRUCTIONS
        })
    };
    let short = Vec::from_iter(loops.iter().filter(is_short));
    // An outer loop waits until its size is known.
    let is_innermost = |home: &&&Loop| {
        !short.iter().any(|inner| inner.header != home.header && home.contains(inner.header))
    };
    short
        .iter()
        .filter(is_innermost)
        .for_each(|home| Unrolling::Wanted.attach_to(&home.back_edges()));
    !short.is_empty()
}
