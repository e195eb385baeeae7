//! rustc gives `asm!` a float in an integer register, and libnvvm copies it there and back. ptxas takes such
//! a copy for a use of a `wgmma`'s sum, and so waits for each product before it starts the next.

use crate::llvm::{InlineAsm, Module, Type};

/// What `cuda_std::wgmma::hold` leaves.
const HOLD: &str = "/* ${0} */";

pub fn keep_floats(module: &Module) {
    for call in module.instructions() {
        let Some(asm) = call
            .inline_asm()
            .filter(|asm| asm.text.contains("wgmma.mma_async") || asm.text == HOLD)
        else {
            continue;
        };
        // The sums come first, and their inputs are tied to them by number.
        let outputs = [call.ty()].into_iter().chain(call.ty().members());
        let floats = outputs.filter(|&ty| ty == Type::f32()).count();
        let is_all_floats = floats == asm.constraints.matches('=').count();
        if is_all_floats {
            let constraints = asm.constraints.replace("=&r", "=&f").replace("=r", "=f");
            call.replace_operand(
                call.callee(),
                InlineAsm { constraints, ..asm }.callee(call.call_type()),
            );
        }
    }
}
