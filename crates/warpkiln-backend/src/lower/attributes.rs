//! Sets the attributes that the optimiser needs before it first sees a function.

use crate::llvm::{Attribute, Opcode, Place, Value};
use warpkiln_abi::symbols;

pub fn prepare(function: Value) {
    // The sysroot serves every architecture, and a mismatch here would stop inlining.
    function.remove_string_attribute("target-cpu");
    function.remove_string_attribute("target-features");
    if !function.is_declaration() {
        mark_convergent(function);
    } else if function.name().starts_with(symbols::SCOPE)
        || [symbols::USUALLY, symbols::WARP_UNIFORM, symbols::READ_ONLY]
            .contains(&&*function.name())
    {
        // From 1.96, rustc takes every declaration for one that may wait for other threads.
        function.remove(Place::Function, "convergent");
        function.make_pure();
    } else if function.name() == symbols::COLLECTIVE {
        function.add_flags(&["convergent"]);
    } else if function.name().starts_with("llvm.nvvm.read.ptx.sreg.") {
        function
            .calls()
            .into_iter()
            .for_each(|call| call.add(Place::Result, Attribute::flag("noundef")));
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
