//! Runs our function passes on the code that a working kernel spends its time in, and cleans up after each.

use super::{check_merging, gathers, local_arrays, loop_versioning, small_copies, value_ranges};
use crate::{
    analysis::panic_paths,
    llvm::{Module, Place, Value},
    nvptx::launch::Launches,
};

const CLEAN_UP: &str =
    "simplifycfg,early-cse,instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg,adce";

#[derive(Default)]
pub struct HotFunctions {
    /// All but those for formatting and for panics.
    all: Vec<Value>,
    with_versioned_loops: Vec<Value>,
    with_gathers: Vec<Value>,
}

impl HotFunctions {
    pub fn of(module: &Module) -> Self {
        let (mut all, for_panics) = (module.definitions(), panic_paths::functions(module));
        all.retain(|function| {
            function.is_function()
                && !function.has(Place::Function, "optsize")
                && !for_panics.contains(function)
        });
        Self { all, ..Self::default() }
    }

    pub fn unroll_over_local_arrays(&self, module: &Module) {
        module.run_passes_on(
            self.changed_by(|function| local_arrays::unroll_their_loops(module, function)),
            &format!("loop-unroll<O3>,instcombine<no-verify-fixpoint>,sroa,{CLEAN_UP}"),
        );
    }

    pub fn expand_small_copies(&self, module: &Module) {
        module.run_passes_on(
            self.changed_by(small_copies::expand),
            "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>",
        );
    }

    pub fn simplify_comparisons(&self, module: &Module, launches: &Launches) {
        let changed =
            self.changed_by(|function| value_ranges::simplify_comparisons(function, launches));
        module.run_passes_on(changed, CLEAN_UP);
    }

    pub fn version_loops(&mut self, module: &Module) {
        self.with_versioned_loops =
            self.changed_by(|function| loop_versioning::remove_checks(module, function));
        module.run_passes_on(self.with_versioned_loops.clone(), CLEAN_UP);
    }

    pub fn unroll_gathers(&mut self, module: &Module) {
        self.with_gathers = self.changed_by(gathers::mark);
        for factor in gathers::FACTORS {
            self.with_gathers
                .iter()
                .for_each(|&function| gathers::ask_for_unrolling(function, factor));
            module.run_passes_on(self.with_gathers.clone(), &format!("loop-unroll<O3>,{CLEAN_UP}"));
        }
    }

    pub fn merge_checks(&self, module: &Module) {
        module.run_passes_on(self.changed_by(check_merging::merge), CLEAN_UP);
    }

    /// Pointers that step take fewer registers than the products that libnvvm leaves. A gather's do not step.
    pub fn reduce_strength(&self, module: &Module) {
        let stepping = self.with_versioned_loops.iter().copied().filter(|function| {
            loop_versioning::is_small_kernel(*function) && !self.with_gathers.contains(function)
        });
        module.run_passes_on(stepping, "loop(loop-reduce),early-cse");
    }

    fn changed_by(&self, pass: impl Fn(Value) -> bool) -> Vec<Value> {
        self.all.iter().copied().filter(|&function| pass(function)).collect()
    }
}
