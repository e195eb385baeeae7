//! Turns a linked Rust program into a GPU program, before any optimisation can misread it.

mod by_value;
mod entries;
mod formatting;
mod local_statics;
mod maths;
mod panics;
mod shared_memory;
mod statics;
mod unrolling;

pub use entries::READ_ONLY_MARKER;
pub use panics::{is_only_for_panics, is_panic};
pub use statics::{CONSTANT_BYTES, move_to_constant_memory, move_to_global_memory};
pub use unrolling::forbid_unrolling;

use crate::{
    Error, Options,
    launch::Launches,
    libdevice::Libdevice,
    link::Archive,
    llvm::{Linkage, Module, Opcode, Value},
    symbol,
};

/// Wraps the pointer of an atomic operation whose scope is the name's end, until `legalise` removes it.
pub const SCOPE_MARKER: &str = "__warpkiln_scope_";
/// What `#[externally_visible]` leaves on a function.
const VISIBLE_SECTION: &str = ".warpkiln.visible";

/// Also returns diagnostics for faults that the optimiser would hide.
pub fn run(
    module: &mut Module,
    archive: &Archive,
    libdevice: &Libdevice,
    options: &Options,
) -> Result<(Launches, Vec<String>), Error> {
    let launches = entries::generate(module);
    if launches.is_empty() {
        return Err(Error::NoKernels);
    }
    maths::bind(module, libdevice, options.override_libm);
    let is_helper = |name: &str| name.starts_with(symbol::HELPER);
    keep_only_exports(module, is_helper);
    formatting::drop_unused_stand_ins(module);
    archive.link_builtins(module)?;
    keep_only_exports(module, is_helper);

    let mut diagnostics = statics::place(module);
    for function in module.functions() {
        prepare(function);
        by_value::copy_in_callee(module, function);
    }
    if !options.panic_messages || module.function(formatting::PANIC_STARTS).is_none() {
        panics::make_silent(module);
    }
    // From here on, the markers that `cuda_std` leaves are inlined and have constant arguments.
    module.run_passes("always-inline,function(sroa)");
    entries::forward_promises(module);
    shared_memory::allocate(module);
    unrolling::mark_loops(module);
    formatting::flatten(module);
    diagnostics.extend(local_statics::place(module));
    keep_only_exports(module, |_| false);
    Ok((launches, diagnostics))
}

/// What has to wait until dead code is gone.
pub fn after_optimising(module: &Module) {
    panics::keep_wgmma_asynchronous(module);
    panics::break_cycles(module);
    panics::drop_unused_record(module);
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
    } else if function.name().starts_with(SCOPE_MARKER) {
        function.make_pure();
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
