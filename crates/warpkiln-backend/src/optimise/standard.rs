//! LLVM's own optimiser, which understands rustc's attributes and idioms as libnvvm's does not.

use crate::llvm::Module;
use std::ffi::CStr;

pub const LLVM_OPTIONS: &[&CStr] = &[
    // A thread is scalar, and libnvvm merges memory accesses itself. The C API has switches for
    // these, but `default<O3>` overrides them.
    c"-vectorize-loops=false",
    c"-interleave-loops=false",
    c"-vectorize-slp=false",
    // Loops of unknown length are left for libnvvm to unroll, as it knows the GPU's registers.
    c"-unroll-runtime=false",
    c"-unroll-allow-partial=false",
    // Else a check would stop a loop from being unrolled on request.
    c"-unroll-runtime-multi-exit=true",
    // Else `i < n` becomes `i != n`, which does not show that `i` is as small as `n`.
    c"-disable-lftr",
    // NVPTX multiplies these by 11. With the usual 250 and 325 it copies functions of 600 instructions
    // into every caller; `inline_budget.rs` decides on those, knowing how many callers there are.
    c"-inline-threshold=60",
    c"-inlinehint-threshold=80",
    // Up to this width the legaliser calls compiler_builtins.
    c"-expand-div-rem-bits=128",
    c"-expand-fp-convert-bits=128",
];

/// LLVM skips jump threading for a GPU. Without it a loop makes an iterator's `Option` and then tests it, and
/// no loop pass can find its trip count. It copies no block with a convergent call, so barriers stay single.
pub fn inline_iterators(module: &mut Module) {
    module.run_passes_for_no_target(
        "cgscc(inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,jump-threading,simplifycfg))",
    );
}

pub fn thread_jumps(module: &mut Module) {
    module.run_passes_for_no_target("function(jump-threading)");
    module
        .run_passes("function(correlated-propagation,instcombine<no-verify-fixpoint>,simplifycfg)");
}
