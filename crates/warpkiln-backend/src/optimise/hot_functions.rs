//! Runs our function passes on the code that a working kernel spends its time in, and cleans up after each.

use super::{
    check_hoisting, check_merging, check_subsumption, constant_loops, division, fast_path, gathers,
    inclusive_ranges, launch_test, local_arrays, loop_versioning, narrowing, prefetching,
    reconvergence, small_copies, speculation, store_sinking,
};
use crate::{
    analysis::panic_paths,
    llvm::{Module, Place, Value},
    nvptx::launch::Launches,
};

const CLEAN_UP: &str =
    "simplifycfg,early-cse,instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg,adce";

/// The part of LLVM's pipeline that is worth running again once a loop has gone, or has a trip count.
const SIMPLIFY: &str = "instcombine<no-verify-fixpoint>,simplifycfg,correlated-propagation,loop-mssa(licm,loop-rotate),\
    loop(indvars,loop-deletion,loop-unroll-full),sroa,gvn,sccp,instcombine<no-verify-fixpoint>,simplifycfg,adce";
/// Loops that are nested deeper than this are seldom all short.
const UNROLLING_ROUNDS: usize = 3;

#[derive(Default)]
pub struct HotFunctions {
    /// All but those for formatting and for panics.
    all: Vec<Value>,
    /// Each kernel that has one, with its general body.
    fast_paths: Vec<(Value, Value)>,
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

    pub fn count_inclusive_ranges(&self, module: &Module) {
        module.run_passes_on(self.changed_by(inclusive_ranges::simplify), SIMPLIFY);
    }

    /// Not in a general body, whose checks would then take many registers for their messages.
    pub fn unroll_constant_loops(&self, module: &Module) {
        for _ in 0..UNROLLING_ROUNDS {
            let changed = self.changed_by(|function| {
                !self.is_general(function) && constant_loops::mark(function)
            });
            module.run_passes_on(changed, &format!("loop-unroll<O3>,{SIMPLIFY}"));
        }
    }

    pub fn split_fast_paths(&mut self, module: &Module, launches: &Launches) {
        let split =
            |&function: &Value| Some((function, fast_path::split(module, function, launches)?));
        self.fast_paths = self.all.iter().filter_map(split).collect();
        self.all.extend(self.fast_paths.iter().map(|&(_, general)| general));
        module.run_passes_on(self.fast_kernels(), &format!("early-cse,{SIMPLIFY}"));
    }

    pub fn sink_stores(&self, module: &Module) {
        let changed = Vec::from_iter(
            self.fast_kernels().filter(|&kernel| store_sinking::apply(module, kernel)),
        );
        module.run_passes_on(changed, &format!("sroa,{CLEAN_UP}"));
    }

    pub fn redirect_checks(&self, module: &Module) {
        self.fast_kernels().for_each(|kernel| fast_path::redirect_checks(module, kernel));
        module.run_passes_on(self.fast_kernels(), "simplifycfg,adce");
    }

    pub fn settle_choices(&self, module: &Module) {
        module.run_passes_on(fast_path::settle_choices(module), CLEAN_UP);
    }

    pub fn speculate(&self, module: &Module, launches: &Launches) {
        self.fast_kernels().for_each(|kernel| speculation::guess_small(module, kernel, launches));
    }

    pub fn fold_comparisons(&self, module: &Module, launches: &Launches) {
        module.run_passes_on(
            self.changed_by(|function| narrowing::fold(function, launches)),
            CLEAN_UP,
        );
    }

    pub fn narrow(&self, module: &Module, launches: &Launches) {
        let changed = self.changed_by(|function| narrowing::apply(module, function, launches));
        module.run_passes_on(changed, &format!("adce,{CLEAN_UP}"));
    }

    pub fn prefetch(&self, module: &Module, launches: &Launches) {
        self.fast_kernels().for_each(|kernel| prefetching::add(module, kernel, launches));
    }

    pub fn hoist_checks(&self, module: &Module) {
        self.in_fast_paths(module, |kernel| check_hoisting::apply(module, kernel));
    }

    pub fn check_at_launch(&self, module: &Module, launches: &Launches) {
        self.in_fast_paths(module, |kernel| launch_test::hoist_checks(module, kernel, launches));
        self.in_fast_paths(module, check_merging::merge);
    }

    pub fn subsume_checks(&self, module: &Module, launches: &Launches) {
        self.in_fast_paths(module, |kernel| check_subsumption::apply(kernel, launches));
    }

    pub fn shorten_divisions(&self, module: &Module, launches: &Launches) {
        self.in_fast_paths(module, |kernel| division::shorten(kernel, launches));
    }

    pub fn fuse_launch_tests(&self) {
        self.fast_kernels().for_each(launch_test::fuse);
    }

    pub fn reconverge(&self, module: &Module) {
        let changed = self.changed_by(|function| {
            function.is_kernel()
                && !self.is_general(function)
                && reconvergence::apply(module, function)
        });
        module.run_passes_on(changed, "mem2reg,simplifycfg,adce");
    }

    fn in_fast_paths(&self, module: &Module, pass: impl Fn(Value) -> bool) {
        module.run_passes_on(
            Vec::from_iter(self.fast_kernels().filter(|&kernel| pass(kernel))),
            CLEAN_UP,
        );
    }

    pub fn join_fast_paths(&self, module: &Module) {
        self.fast_paths
            .iter()
            .for_each(|&(kernel, general)| fast_path::join(module, kernel, general));
    }

    fn is_general(&self, function: Value) -> bool {
        self.fast_paths.iter().any(|&(_, general)| general == function)
    }

    fn fast_kernels(&self) -> impl Iterator<Item = Value> {
        self.fast_paths.iter().map(|&(kernel, _)| kernel)
    }

    pub fn version_loops(&mut self, module: &Module) {
        self.with_versioned_loops = self.changed_by(|function| {
            let is_fast_path = self.fast_kernels().any(|kernel| kernel == function);
            loop_versioning::remove_checks(module, function, is_fast_path)
        });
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

    /// In a general body only where it gains the most, since its registers count for the fast path too.
    pub fn merge_checks(&self, module: &Module) {
        let gains = |function| !self.is_general(function) || self.with_gathers.contains(&function);
        module.run_passes_on(
            self.changed_by(|function| gains(function) && check_merging::merge(function)),
            CLEAN_UP,
        );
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
