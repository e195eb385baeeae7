//! LLVM's own optimiser. It understands rustc's attributes and idioms, which libnvvm's predates.

use crate::{
    llvm::{Module, Place, Value},
    lower, symbol,
};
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
    // NVPTX multiplies these by 11. With the usual 250 and 325 it copies functions of 600 instructions
    // into every caller; `inlining.rs` decides on those, knowing how many callers there are.
    c"-inline-threshold=60",
    c"-inlinehint-threshold=80",
    // Up to this width the legaliser calls compiler_builtins.
    c"-expand-div-rem-bits=128",
    c"-expand-fp-convert-bits=128",
];

/// What the paths of core's text formatting contain, its trait implementations included.
const FORMATTING: [&str; 4] = ["core::fmt::", "::flt2dec::", "::bignum::", "core::unicode::"];

pub fn run(module: &mut Module) {
    // A GPU's cost model inlines and unrolls formatting into tens of thousands of instructions,
    // which the driver then compiles again for each kernel that makes an indirect call.
    for function in formatting_functions(module) {
        function.add_flags(&["optsize", "minsize"]);
    }
    module.run_passes("default<O3>");
    // Without this, a loop makes an iterator's `Option` and then tests it, every time round. It copies no
    // block with a convergent call, so barriers stay single.
    module.run_passes_for_no_target("function(jump-threading)");
    module.run_passes("function(instcombine<no-verify-fixpoint>,simplifycfg)");
    for function in formatting_functions(module) {
        function.remove(Place::Function, "alwaysinline");
        function.add_flags(&["noinline"]);
        // CUDA 13.5's compiler for compute_100 ignores `minsize`, and makes megabytes of one float's digits.
        lower::forbid_unrolling(function);
    }
}

fn formatting_functions(module: &Module) -> Vec<Value> {
    let is_formatting = |path: String| FORMATTING.iter().any(|part| path.contains(part));
    let mut functions = module.definitions();
    functions.retain(|global| {
        global.is_function() && symbol::demangled(&global.name()).is_some_and(is_formatting)
    });
    functions
}
