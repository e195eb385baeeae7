//! Turns a linked Rust program into a GPU program, before any optimisation can misread it.

mod by_value;
mod call_context;
mod collectives;
mod constants;
mod entries;
mod formatting;
mod local_statics;
mod maths;
mod names;
mod panics;
mod runtime;
mod shared_memory;
mod sites;
mod statics;
mod unrolling;

pub use collectives::plan as plan_collectives;
pub use local_statics::BORROWABLE_COPY;
pub use statics::{CONSTANT_BYTES, move_to_constant_memory, move_to_global_memory};
pub use unrolling::forbid_unrolling;

use crate::{
    Contents, Error, Job, Options, inlining,
    launch::Launches,
    libdevice::Libdevice,
    link::Archive,
    llvm::{self, Linkage, Module, Opcode, Value},
    symbol,
};
use warpkiln_abi::symbols::{self, VISIBLE_SECTION};

pub struct Lowered {
    pub launches: Launches,
    pub contents: Contents,
    /// For faults that the optimiser would hide.
    pub diagnostics: Vec<String>,
}

pub fn run(
    module: &mut Module,
    archive: &Archive,
    libdevice: &Libdevice,
    options: &Options,
) -> Result<Lowered, Error> {
    let (launches, kernels) = entries::generate(module)?;
    let constants = constants::name(module);
    module.function(symbols::LIBRARY_ROOT).into_iter().for_each(llvm::locate_device_library);
    maths::bind(module, libdevice, options.override_libm);
    let is_helper = |name: &str| name.starts_with(symbols::HELPER);
    keep_only_exports(module, is_helper);
    formatting::drop_unused_stand_ins(module);
    archive.link_builtins(module)?;
    keep_only_exports(module, is_helper);

    let contents = Contents {
        kernels,
        constants,
        statics: statics::mutable_paths(module),
        warnings: Vec::new(),
    };
    let mut diagnostics = statics::place(module);
    for function in module.functions() {
        prepare(function);
        by_value::copy_in_callee(module, function);
    }
    if !options.panic_messages || module.function(symbols::PANIC_STARTS).is_none() {
        panics::make_silent(module);
    }
    // From here on, the markers that `cuda_std` leaves are inlined and have constant arguments.
    module.run_passes("always-inline,function(sroa)");
    entries::forward_promises(module);
    shared_memory::allocate(module);
    unrolling::mark_loops(module);
    diagnostics.extend(collectives::check_operators(module));
    formatting::flatten(module);
    diagnostics.extend(local_statics::place(module));
    keep_only_exports(module, |name| name.starts_with(symbols::STACK));
    Ok(Lowered { launches, contents, diagnostics })
}

/// What has to wait until dead code is gone.
pub fn after_optimising(module: &mut Module, job: &Job) {
    panics::keep_wgmma_asynchronous(module);
    panics::break_cycles(module);
    inlining::limit(module);
    let stack_limit = call_context::thread(module, job);
    if stack_limit > 0 {
        module.run_passes("always-inline");
    }
    keep_only_exports(module, |_| false);
    runtime::record_needs(module, &job.options, stack_limit);
}

/// Hides everything that the host cannot ask for by name, and drops what is then unreachable.
fn keep_only_exports(module: &mut Module, is_still_needed: impl Fn(&str) -> bool) {
    for global in module.definitions() {
        let is_export = match global.is_function() {
            true => global.is_kernel() || global.section() == VISIBLE_SECTION,
            false => symbol::demangled(&global.name()).is_none(),
        };
        if global.linkage() == Linkage::Appending {
            // `#[used]` speaks to a host linker.
            global.delete();
        } else if !(global.is_local() || is_export || is_still_needed(&global.name())) {
            global.set_linkage(Linkage::Internal);
        }
    }
    module.run_passes("globaldce");
}

pub fn prepare(function: Value) {
    // The sysroot serves every architecture, and a mismatch here would stop inlining.
    function.remove_string_attribute("target-cpu");
    function.remove_string_attribute("target-features");
    if !function.is_declaration() {
        mark_convergent(function);
    } else if function.name().starts_with(symbols::SCOPE) {
        function.make_pure();
    } else if function.name() == symbols::COLLECTIVE {
        function.add_flags(&["convergent"]);
    }
}

/// Any function or assembly may hold a barrier, which must not be copied into divergent branches.
/// The optimiser takes the mark off again wherever it can prove that there is none.
fn mark_convergent(function: Value) {
    function.add_flags(&["convergent"]);
    for call in
        function.instructions().into_iter().filter(|instruction| instruction.is(Opcode::Call))
    {
        let is_pure_asm = call.inline_asm().is_some_and(|asm| !asm.has_side_effects);
        if !call.callee().is_function() && !is_pure_asm {
            call.add_flags(&["convergent"]);
        }
    }
}
