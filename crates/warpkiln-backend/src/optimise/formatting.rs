//! Keeps `core::fmt` small. A GPU's cost model inlines and unrolls it into tens of thousands of instructions, which
//! the driver then compiles again for each kernel that makes an indirect call.

use crate::{
    analysis::control_flow::Flow,
    llvm::{Module, Place, Unrolling, Value},
    nvptx::symbol,
};

/// What the paths of core's text formatting contain, its trait implementations included.
const FORMATTING: [&str; 4] = ["core::fmt::", "::flt2dec::", "::bignum::", "core::unicode::"];

pub fn optimise_for_size(module: &Module) {
    for function in
        formatting_functions(module).into_iter().filter(|own| !own.has(Place::Function, "optnone"))
    {
        function.add_flags(&["optsize", "minsize"]);
    }
}

/// The same for libnvvm, which has an inliner and an unroller of its own.
pub fn keep_out_of_line(module: &Module) {
    for function in formatting_functions(module) {
        function.remove(Place::Function, "alwaysinline");
        function.add_flags(&["noinline"]);
        // CUDA 13.5's compiler for compute_100 ignores `minsize`, and makes megabytes of one float's digits.
        for each in Flow::of(function).loops() {
            Unrolling::Never.attach_to(&each.back_edges());
        }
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
