//! Everything that is done to a module, in order.

use super::compilation::Compilation;
use crate::{
    cpp,
    job::{Error, Options, Stage},
    legalise, link,
    llvm::{self, Linkage},
    lower,
    nvptx::Dialect,
    optimise::{self, hot_functions::HotFunctions},
    print, ptx,
    tools::{nvjitlink, nvvm},
    validate,
};
use warpkiln_abi::symbols;
use warpkiln_ptx::{Function, Ptx};
use warpkiln_toolkit::IoContext;

/// Stands for the names of all passes.
pub const EVERY_PASS: &str = "all";

/// The optimisations that run with [`Options::variables`]. Those of LLVM pass over the user's own functions.
const WITH_VARIABLES: [&str; 6] = [
    "half-floats",
    "small-formatting",
    "inline-iterators",
    "llvm",
    "outline-formatting",
    "contraction",
];

/// One step of the back end.
pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    /// Whether it is an optimisation, without which the module still gives the same results.
    pub is_optional: bool,
    pub(super) run: fn(&mut Compilation) -> Result<(), Error>,
}

impl Pass {
    pub(super) fn is_enabled(&self, options: &Options) -> bool {
        let hides_variables = options.variables && !WITH_VARIABLES.contains(&self.name);
        !(self.is_optional && (hides_variables || is_named(self.name, &options.disabled_passes)))
    }
}

pub fn is_named(pass: &str, names: &[String]) -> bool {
    names.iter().any(|name| name == pass || name == EVERY_PASS)
}

/// Every pass, in the order in which they run.
pub fn passes() -> impl Iterator<Item = (Stage, &'static Pass)> {
    let stages = [
        (Stage::Link, LINK),
        (Stage::Lower, LOWER),
        (Stage::Optimise, OPTIMISE),
        (Stage::Lower, LOWER_WHAT_IS_LEFT),
        (Stage::Validate, VALIDATE),
        (Stage::Optimise, SELECT_INSTRUCTIONS),
        (Stage::Legalise, LEGALISE),
        (Stage::Print, PRINT),
        (Stage::Libnvvm, LIBNVVM),
        (Stage::Check, CHECK),
    ];
    stages.into_iter().flat_map(|(stage, passes)| passes.iter().map(move |pass| (stage, pass)))
}

/// Each row is `needed` or `optional`, a name, a summary, and what to do with the compilation `$c`.
macro_rules! table {
    ($c:ident: $($kind:ident $name:literal $summary:literal => $body:expr;)*) => {
        &[$(Pass {
            name: $name,
            summary: $summary,
            is_optional: table!(@$kind),
            run: |$c| {
                $body;
                Ok(())
            },
        }),*]
    };
    (@needed) => { false };
    (@optional) => { true };
}

const LINK: &[Pass] = table! { c:
    needed "link" "Links the crates that the kernels reach" => c.module = c.archive.link()?;
    needed "fingerprint" "For a program, hashes that code, so that an edit to other code ends the job here" => {
        if let Some(program) = &c.job.program {
            let Options { line_info, variables, .. } = c.job.options;
            if !variables {
                // Only the builder needed its types.
                c.module.run_passes("strip-nonlinetable-debuginfo");
            }
            c.contents.fingerprint = Some(link::fingerprint(&c.module, program, line_info || variables));
        }
    };
};

const LOWER: &[Pass] = table! { c:
    needed "entries" "Generates each kernel's entry from its descriptor" => {
        c.contents.has_generic_kernels = lower::entries::take_generic_kernels(&c.module);
        (c.launches, c.contents.kernels) = lower::entries::generate(&c.module, c.job.program.as_ref())?;
        if c.contents.kernels.is_empty() && !c.contents.has_generic_kernels && c.job.options.library.is_none() {
            return Err(Error::NoKernels);
        }
        c.contents.constants = lower::constants::name(&c.module);
        c.module.function(symbols::LIBRARY_ROOT).into_iter().for_each(llvm::locate_device_library);
    };
    needed "exports" "For a library, gives each function that C++ calls a body without parameters" => if c.job.options.library.is_some() {
        c.exports = cpp::exports::detach(&c.module);
        c.contents.exports = c.exports.iter().map(|export| export.name.clone()).collect();
        c.contents.kernels.clear();
        if c.exports.is_empty() {
            return Err(Error::NoExports);
        }
    };
    needed "libdevice" "Points C's maths functions at libdevice"
        => lower::maths::bind(&c.module, c.libdevice, c.job.options.override_libm);
    optional "half-floats" "Has the `half` crate convert with the GPU's instructions"
        => lower::half_floats::use_instructions(&c.module, c.job.options.arch);
    needed "builtins" "Drops unused code, and links what the rest needs of compiler_builtins" => {
        let is_helper = |name: &str| name.starts_with(symbols::HELPER);
        lower::exports::keep_only(&mut c.module, is_helper);
        lower::formatting::drop_unused_substitutes(&mut c.module);
        c.archive.link_builtins(&mut c.module)?;
        lower::exports::keep_only(&mut c.module, is_helper);
    };
    needed "cpp" "Finds the functions that the linked C++ defines or calls, and compares their signatures" => if c.job.cpp.is_some() {
        let survey = cpp::Survey::of(c.job, &cpp::calls::undefined(&c.module))?;
        c.errors.extend(cpp::calls::bind(&c.module, c.job, &survey));
    };
    needed "variables" "For a debugger, keeps the user's variables in memory" => if c.job.options.variables {
        c.variables = lower::variables::pin(&c.module, c.job);
    };
    needed "statics" "Puts each static in its address space" => {
        if let Some(program) = &c.job.program {
            lower::statics::mark_those_of_host(&c.module, &program.name);
        }
        c.contents.statics = lower::statics::mutable_paths(&c.module);
        c.errors.extend(lower::statics::place(&c.module));
    };
    needed "attributes" "Marks every function convergent, and removes `byval`" => for function in c.module.functions() {
        lower::attributes::prepare(function);
        lower::by_value::copy_in_callee(&c.module, function);
    };
    needed "traps" "Makes panics bare traps, if they are to have no message" => {
        if !c.job.options.panic_messages || c.module.function(symbols::PANIC_STARTS).is_none() {
            lower::panics::make_silent(&c.module);
        }
    };
    needed "inline-markers" "Inlines the device library's markers, so that their arguments are constants" => {
        c.module.run_passes("always-inline,function(sroa)");
        lower::entries::forward_promises(&c.module);
    };
    needed "shared-memory" "Allocates each `shared!`" => lower::shared_memory::allocate(&c.module);
    needed "unroll-hints" "Turns `#[unroll]` into loop metadata" => lower::unrolling::mark_loops(&c.module);
    needed "operators" "Refuses a collective call inside a reduction's operator"
        => c.errors.extend(lower::collectives::check_operators(&c.module));
    needed "formatting" "Turns the formatting in panics and `print!` into direct calls"
        => lower::formatting::flatten(&mut c.module);
    needed "local-statics" "Gives each thread its copy of a local static" => {
        c.errors.extend(lower::local_statics::place(&mut c.module));
        lower::exports::keep_only(&mut c.module, |name| name.starts_with(symbols::STACK) || lower::collectives::is_hook(name));
    };
    needed "keep-unoptimised" "For a debugger, has the optimiser pass over the user's functions" => if c.job.options.variables {
        lower::variables::protect(&c.module, c.job, &c.variables);
    };
};

const OPTIMISE: &[Pass] = table! { c:
    optional "small-formatting" "Has `core::fmt` optimised for size" => optimise::formatting::optimise_for_size(&c.module);
    optional "outlining" "Cuts a very long function into parts" => optimise::outlining::split_long_functions(&c.module);
    optional "inline-iterators" "Inlines and threads jumps, so that a `for` becomes a counted loop"
        => optimise::standard::inline_iterators(&mut c.module);
    optional "outlining-again" "The same for a function that inlining has made long"
        => optimise::outlining::split_long_functions(&c.module);
    needed "collectives" "Proves that threads meet at the same barriers, or has them check"
        => lower::collectives::plan(&c.module);
    optional "block-shape" "Tells the optimiser the block size that a kernel states"
        => optimise::block_shape::apply(&c.module, &c.launches);
    optional "instruction-cache" "Keeps long functions out of line in a very large kernel"
        => optimise::instruction_cache::spare(&c.module);
    optional "llvm" "LLVM's `default<O3>`, without vectorising or partial unrolling" => c.module.run_passes("default<O3>");
    optional "block-shape-again" "The same for the code that has been inlined since"
        => optimise::block_shape::apply(&c.module, &c.launches);
    optional "jump-threading" "Jump threading, which LLVM skips for a GPU" => optimise::standard::thread_jumps(&mut c.module);
    optional "float-atomics" "Says which atomic additions of floats are in global memory" => optimise::float_atomics::make_global(&c.module);
    needed "hot-functions" "Chooses the functions for the passes up to `join-paths`" => c.hot = HotFunctions::of(&c.module);
    optional "inclusive-ranges" "Makes a counted loop of `a..=b`" => c.hot.count_inclusive_ranges(&c.module);
    optional "local-arrays" "Unrolls the loops that keep a small array on the stack" => c.hot.unroll_over_local_arrays(&c.module);
    optional "small-copies" "Turns a short `memcpy` into loads and stores of words" => c.hot.expand_small_copies(&c.module);
    optional "fast-path" "Gives a small kernel a second body, for the usual launch" => c.hot.split_fast_paths(&c.module, &c.launches);
    needed "choices" "Has all other code work for any launch" => c.hot.settle_choices(&c.module);
    optional "store-sinking" "Stores an output element once, at the end" => c.hot.sink_stores(&c.module);
    optional "restarts" "Has a fast path's checks restart the thread, where it has had no effect" => c.hot.redirect_checks(&c.module);
    optional "constant-loops" "Unrolls short loops with constant trip counts" => c.hot.unroll_constant_loops(&c.module);
    optional "intervals" "Folds the comparisons that interval analysis decides" => c.hot.fold_comparisons(&c.module, &c.launches);
    optional "loop-versioning" "Checks all of a loop's indices before it, and runs a copy without bounds checks"
        => c.hot.version_loops(&c.module);
    optional "gathers" "Unrolls a loop that indexes by loaded values" => c.hot.unroll_gathers(&c.module);
    optional "speculation" "Has a fast path test that its indices are small" => c.hot.speculate(&c.module, &c.launches);
    optional "narrowing" "Computes in 32 bits what fits them" => c.hot.narrow(&c.module, &c.launches);
    optional "check-hoisting" "Takes a fast path's checks out of short `if`s" => c.hot.hoist_checks(&c.module);
    optional "check-merging" "Makes one branch of consecutive bounds checks" => c.hot.merge_checks(&c.module);
    optional "launch-checks" "Checks a fast path's indices once, for the whole launch" => c.hot.check_at_launch(&c.module, &c.launches);
    optional "check-subsumption" "Checks only the lowest and the highest of several indices" => c.hot.subsume_checks(&c.module, &c.launches);
    optional "prefetching" "Has a streaming kernel prefetch for later blocks" => c.hot.prefetch(&c.module, &c.launches);
    optional "division" "Shortens a fast path's divisions of indices" => c.hot.shorten_divisions(&c.module, &c.launches);
    optional "strength-reduction" "Steps pointers through a versioned loop" => c.hot.reduce_strength(&c.module);
    optional "launch-test" "Tests the launch and the thread's index in one branch" => c.hot.fuse_launch_tests();
    optional "reconvergence" "Gives a divergent loop or `if` one way out, where ptxas joins the lanes" => c.hot.reconverge(&c.module);
    needed "join-paths" "Has a fast path's failed checks call the general body" => c.hot.join_fast_paths(&c.module);
    optional "outline-formatting" "Keeps libnvvm from inlining or unrolling `core::fmt`"
        => optimise::formatting::keep_out_of_line(&c.module);
};

/// These wait until dead code is gone.
const LOWER_WHAT_IS_LEFT: &[Pass] = table! { c:
    needed "panic-paths" "Keeps panics from recursing, and from serialising `wgmma`" => {
        lower::variables::release(&c.module);
        lower::panics::keep_wgmma_asynchronous(&c.module);
        lower::panics::break_cycles(&c.module);
    };
    optional "inline-budget" "Bounds what libnvvm may inline" => optimise::inline_budget::limit(&c.module);
    needed "stack-guards" "Guards recursion, and records the stack and the heap that the module needs" => {
        let stack_limit = lower::call_context::thread(&c.module, c.job);
        if stack_limit > 0 {
            c.module.run_passes("always-inline");
        }
        lower::exports::keep_only(&mut c.module, |_| false);
        lower::runtime::record_needs(&c.module, &c.job.options, stack_limit);
        if c.job.options.library.is_some() {
            cpp::exports::hide_variables(&c.module);
        }
    };
};

const VALIDATE: &[Pass] = table! { c:
    needed "validate" "Reports everything that a GPU cannot do" => {
        let findings = validate::run(c.job, &c.module, &c.launches, c.libdevice)?;
        c.contents.warnings = findings.warnings;
        c.errors.extend(findings.errors);
        if !c.errors.is_empty() {
            return Err(Error::Unsupported(std::mem::take(&mut c.errors)));
        }
    };
};

/// These come after validation, which would take their inline PTX for the user's.
const SELECT_INSTRUCTIONS: &[Pass] = table! { c:
    optional "contraction" "Fuses multiplies with adds in a `#[kernel(fma)]`"
        => optimise::contraction::fuse_where_asked(&c.module, &c.launches, c.libdevice);
    optional "read-only-loads" "Sends loads from shared references through the read-only cache" => {
        optimise::read_only_loads::mark_loads(&c.module);
    };
    needed "read-only-markers" "Removes the markers that found those" => legalise::hints::remove_read_only_markers(&c.module);
    optional "tensor-registers" "Keeps the sums of `wgmma` in float registers" => optimise::tensor_registers::keep_floats(&c.module);
    optional "wide-products" "Turns sums of 128-bit products into multiply-adds with carry" => optimise::wide_products::chain(&c.module);
};

const LEGALISE: &[Pass] = table! { c:
    needed "endless-loops" "Keeps libnvvm from deleting a call that never returns" => legalise::endless_loops::keep_calls(&c.module);
    needed "instructions" "Rewrites each instruction that libnvvm refuses or miscompiles" => loop {
        legalise::rules::apply(&mut c.module, c.libdevice, c.job.options.arch);
        if !link_missing_builtins(c)? {
            break legalise::atomics::remove_scope_markers(&c.module);
        }
    };
    optional "byte-swaps" "Makes one permute of a byte swap" => optimise::byte_swaps::permute(&c.module);
    needed "signatures" "Passes odd and wide values between functions as words" => legalise::signatures::simplify(&c.module);
    needed "inline-helpers" "Inlines the loops that the rewrites needed" => legalise::helpers::inline(&mut c.module);
    needed "returned-arguments" "Hides from libnvvm that a function returns its argument"
        => legalise::returned_arguments::hide(&c.module);
    needed "stack-slots" "Merges stack slots, and drops their lifetime markers" => {
        if Dialect::of(c.job.options.arch) == Dialect::OpaquePointers {
            legalise::stack_slots::keep_frames_apart(&c.module);
        }
        legalise::stack_slots::share(&c.module);
        c.module.run_passes("function(dce),globaldce");
    };
    optional "reductions" "Has an atomic whose result is unused not wait for it" => optimise::reductions::drop_results(&c.module);
    needed "read-only-data" "Puts read-only statics in global or constant memory" => {
        if c.job.options.use_constant_memory {
            legalise::read_only_data::move_to_constant_memory(&c.module);
        }
        legalise::read_only_data::move_to_global_memory(&c.module);
    };
    needed "constant-expressions" "Turns arithmetic on addresses into instructions" => legalise::constant_expressions::expand(&c.module);
    needed "freezes" "Expresses `freeze` for LLVM 7" => legalise::freezes::remove(&c.module, Dialect::of(c.job.options.arch));
    needed "allow-list" "Refuses whatever libnvvm is not known to compile correctly" => {
        c.verify();
        legalise::allow_list::check(&c.module)?;
    };
};

const PRINT: &[Pass] = table! { c:
    needed "print" "Writes NVVM IR" => c.nvvm_ir = print::module(&c.module, &c.launches, &c.variables, c.job);
};

const LIBNVVM: &[Pass] = table! { c:
    needed "libnvvm" "Compiles that to PTX, with nvJitLink if there is C++" => {
        let is_libdevices = |function: &llvm::Value| c.libdevice.signature_of(&function.name()).is_some();
        let libdevice = c.module.functions().iter().any(is_libdevices).then(|| c.libdevice.bitcode());
        c.ptx = match c.job.cpp {
            Some(_) if c.job.options.variables => cpp::joined::with_cpp(c.job, &c.module, &nvvm::compile(c.job, &c.nvvm_ir, libdevice)?)?,
            Some(_) => nvjitlink::link(c.job, &nvvm::compile_to_ltoir(c.job, &c.nvvm_ir, libdevice)?, c.job.options.nvvm_opts)?,
            None => nvvm::compile(c.job, &c.nvvm_ir, libdevice)?,
        };
    };
    needed "debug-data" "Respells the one number in DWARF that ptxas cannot read" => c.ptx = ptx::debug_data::respell(&c.ptx);
    needed "variable-order" "Declares the variables in an order that is the same in every build" => c.ptx = ptx::variable_order::sort(&c.ptx);
    needed "unset-registers" "Zeroes the registers that nothing writes" => rewrite_ptx(c, ptx::unset_registers::clear);
    needed "latches" "Joins the back edges of the loops that ptxas takes for uniform" => {
        let mut ptx = Ptx::parse(&c.ptx);
        ptx::latches::join(&mut ptx);
        c.ptx = ptx.to_string();
    };
    needed "frames" "Tells each stack guard the size of its kernel's frame" => rewrite_ptx(c, ptx::frames::state_size);
    needed "repairs" "Rewrites the instructions that ptxas miscompiles" => rewrite_ptx(c, ptx::repairs::apply);
    optional "descriptors" "Keeps a fast path's memory descriptor in a uniform register" => rewrite_ptx(c, ptx::descriptors::load_early);
    optional "wide-addresses" "Scales a 32-bit index to an address in one instruction" => rewrite_ptx(c, ptx::wide_addresses::multiply);
    needed "stack-alignment" "Aligns the frames that pass arguments on the stack" => {
        let mut ptx = Ptx::parse(&c.ptx);
        ptx::stack_alignment::align_frames(&mut ptx);
        c.ptx = ptx.to_string();
    };
};

const CHECK: &[Pass] = table! { c:
    needed "ptxas" "Has ptxas parse the PTX, which must call nothing undefined" => ptx::check::loadable(c.job, &Ptx::parse(&c.ptx))?;
    optional "register-limits" "Limits a small kernel's registers, where its panics or its general body would cost it occupancy" => {
        let cold = print::cold_functions(&c.module, &c.job.options);
        c.ptx = ptx::register_limits::add(c.job, &Ptx::parse(&c.ptx), &cold, &c.launches)?;
    };
    needed "ltoir" "For a library, puts that PTX into LTOIR" => if c.job.options.library.is_some() {
        let (wrappers, rest) = cpp::exports::wrap(&c.module, &c.ptx, &c.exports);
        let ir = print::module(&wrappers, &c.launches, &c.variables, c.job) + &print::module_assembly(&rest);
        std::fs::write(c.job.ltoir(), nvvm::compile_to_ltoir(c.job, &ir, None)?).cannot("write", c.job.ltoir())?;
    };
};

fn rewrite_ptx(c: &mut Compilation, rewrite: fn(&mut Function)) {
    let mut ptx = Ptx::parse(&c.ptx);
    ptx.functions.iter_mut().for_each(rewrite);
    c.ptx = ptx.to_string();
}

/// Defines the builtins that the legaliser has called. Returns whether there were any.
fn link_missing_builtins(c: &mut Compilation) -> Result<bool, Error> {
    let wanted = legalise::wide_integers::missing_builtins(&c.module);
    if wanted.is_empty() {
        return Ok(false);
    }
    // They are optimised apart, as the optimiser would undo the rest of the module's legalising.
    let mut apart = Compilation::new(c.job, c.archive, c.libdevice);
    apart.module = c.archive.builtins(&c.module, &wanted)?;
    apart.module.functions().into_iter().for_each(lower::attributes::prepare);
    for pass in OPTIMISE.iter().filter(|pass| pass.is_enabled(&c.job.options)) {
        (pass.run)(&mut apart)?;
    }
    c.module.link(apart.module).map_err(Error::Link)?;
    for (name, ty) in wanted {
        let function = c.module.declare(&name, ty);
        assert!(
            !function.is_declaration() && function.value_type() == ty,
            "compiler_builtins has no `{name}` of type `{ty}`"
        );
        function.set_linkage(Linkage::Internal);
    }
    Ok(true)
}
