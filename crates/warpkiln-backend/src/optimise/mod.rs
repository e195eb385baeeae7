//! LLVM's own optimiser, which understands rustc's attributes and idioms as libnvvm's does not, and ours
//! for what safe Rust costs on a GPU.

mod block_shape;
mod check_runs;
mod checks;
mod contraction;
mod gathers;
mod instruction_cache;
mod intervals;
mod local_arrays;
mod loop_checks;
mod rounds;
mod short_counters;
mod small_copies;
mod spans;

pub use contraction::fuse_where_asked;

use crate::{
    analysis::panic_paths,
    launch::Launches,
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
    // Else a check would stop a loop from being unrolled on request.
    c"-unroll-runtime-multi-exit=true",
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

/// LLVM skips jump threading for a GPU. Without it a loop makes an iterator's `Option` and then tests it, and
/// no loop pass can count its rounds. It copies no block with a convergent call, so barriers stay single.
const DISSOLVE_ITERATORS: &str = "cgscc(inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>,jump-threading,simplifycfg))";
const TIDY: &str =
    "simplifycfg,early-cse,instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg,adce";

pub fn run(module: &mut Module, launches: &Launches) {
    // A GPU's cost model inlines and unrolls formatting into tens of thousands of instructions,
    // which the driver then compiles again for each kernel that makes an indirect call.
    for function in formatting_functions(module) {
        function.add_flags(&["optsize", "minsize"]);
    }
    module.run_passes_for_no_target(DISSOLVE_ITERATORS);
    lower::plan_collectives(module);
    block_shape::apply(module, launches);
    instruction_cache::spare(module);
    module.run_passes("default<O3>");
    block_shape::apply(module, launches);
    module.run_passes_for_no_target("function(jump-threading)");
    module
        .run_passes("function(correlated-propagation,instcombine<no-verify-fixpoint>,simplifycfg)");
    thin_checks(module, launches);
    for function in formatting_functions(module) {
        function.remove(Place::Function, "alwaysinline");
        function.add_flags(&["noinline"]);
        // CUDA 13.5's compiler for compute_100 ignores `minsize`, and makes megabytes of one float's digits.
        lower::forbid_unrolling(function);
    }
}

fn thin_checks(module: &Module, launches: &Launches) {
    let for_panics = panic_paths::functions(module);
    let is_hot = |function: &Value| {
        function.is_function()
            && !function.has(Place::Function, "optsize")
            && !for_panics.contains(function)
    };
    let mut functions = module.definitions();
    functions.retain(is_hot);
    let unrolled = functions
        .iter()
        .copied()
        .filter(|&function| local_arrays::unroll_their_loops(module, function));
    module.run_passes_on(
        unrolled.collect::<Vec<_>>(),
        &format!("loop-unroll<O3>,instcombine<no-verify-fixpoint>,sroa,{TIDY}"),
    );
    let copying = functions.iter().copied().filter(|&function| small_copies::expand(function));
    module.run_passes_on(
        copying.collect::<Vec<_>>(),
        "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>",
    );
    let settled = functions
        .iter()
        .copied()
        .filter(|&function| intervals::simplify_comparisons(function, launches));
    module.run_passes_on(settled.collect::<Vec<_>>(), TIDY);
    let versioned: Vec<_> = functions
        .iter()
        .copied()
        .filter(|&function| loop_checks::remove(module, function))
        .collect();
    module.run_passes_on(versioned.iter().copied(), TIDY);
    let gathering: Vec<_> =
        functions.iter().copied().filter(|&function| gathers::mark(function)).collect();
    for factor in gathers::FACTORS {
        gathering.iter().for_each(|&function| gathers::ask_for_unrolling(function, factor));
        module.run_passes_on(gathering.iter().copied(), &format!("loop-unroll<O3>,{TIDY}"));
    }
    let merged = functions.iter().copied().filter(|&function| check_runs::merge(function));
    module.run_passes_on(merged.collect::<Vec<_>>(), TIDY);
    // Pointers that step take fewer registers than the products that libnvvm leaves. A gather's do not step.
    let stepping = versioned.into_iter().filter(|function| {
        loop_checks::is_small_kernel(*function) && !gathering.contains(function)
    });
    module.run_passes_on(stepping, "loop(loop-reduce),early-cse");
}

fn formatting_functions(module: &Module) -> Vec<Value> {
    let is_formatting = |path: String| FORMATTING.iter().any(|part| path.contains(part));
    let mut functions = module.definitions();
    functions.retain(|global| {
        global.is_function() && symbol::demangled(&global.name()).is_some_and(is_formatting)
    });
    functions
}
