//! Turns a linked Rust program into a GPU program, before any optimisation can misread it.

mod by_value;
mod entries;
mod maths;
mod statics;

pub use entries::READ_ONLY_MARKER;
pub use statics::move_to_global_memory;

use crate::{
    Error, Options,
    libdevice::Libdevice,
    link::Archive,
    llvm::{Attribute, Builder, Linkage, Module, Opcode, Place, Type, Value},
    symbol,
};

/// Returns diagnostics for faults that the optimiser would hide.
pub fn run(
    module: &mut Module,
    archive: &Archive,
    libdevice: &Libdevice,
    options: &Options,
) -> Result<Vec<String>, Error> {
    let kernels = entries::generate(module);
    if kernels.is_empty() {
        return Err(Error::NoKernels);
    }
    maths::bind(module, libdevice, options.override_libm);
    archive.link_builtins(module)?;
    keep_only_exports(module);

    let diagnostics = statics::place(module);
    trap_on_bad_str_index(module);
    for function in module.functions() {
        prepare(function);
        by_value::copy_in_callee(module, function);
    }
    entries::forward_promises(module, &kernels);
    Ok(diagnostics)
}

/// Hides everything that the host cannot ask for by name, and drops what is then unreachable.
fn keep_only_exports(module: &mut Module) {
    for global in module.definitions() {
        let is_named_static = !global.is_function() && symbol::demangled(&global.name()).is_none();
        if global.linkage() == Linkage::Appending {
            // `#[used]` speaks to a host linker.
            global.delete();
        } else if !(global.is_local() || global.is_kernel() || is_named_static) {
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
        inline_if_panic(function);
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

/// core's panic functions end in a handler that only traps. Inlined, they shrink to that trap, and
/// take their messages, their formatting code and its stack frame with them.
fn inline_if_panic(function: Value) {
    if function.has(Place::Function, "noreturn") && function.has(Place::Function, "cold") {
        for site in function.calls().into_iter().chain([function]) {
            site.remove(Place::Function, "noinline");
        }
        function.add(Place::Function, Attribute::flag("alwaysinline"));
    }
}

/// The one panic function that inlining cannot shrink, since it slices strings itself. Its recursion
/// would also keep the driver from sizing the stack.
fn trap_on_bad_str_index(module: &Module) {
    let is_it = |function: &Value| symbol::readable(*function) == "core::str::slice_error_fail";
    for call in module.functions().into_iter().filter(is_it).flat_map(Value::calls) {
        let trap = module.declare("llvm.trap", Type::function(Type::void(), &[]));
        call.replace_with(Builder::before(call).call(trap, &[]));
    }
}
