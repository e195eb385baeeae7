use super::{Opcode, Type, Value, ValueKind, copy_text, ffi::*};

pub struct InlineAsm {
    pub text: String,
    pub constraints: String,
    pub has_side_effects: bool,
}

impl InlineAsm {
    /// The value to call, with the function type `ty`.
    pub fn callee(&self, ty: Type) -> Value {
        let Self { text, constraints, has_side_effects } = self;
        // SAFETY: each pointer and length come from one string, which LLVM copies.
        unsafe {
            LLVMGetInlineAsm(
                ty,
                text.as_ptr().cast(),
                text.len(),
                constraints.as_ptr().cast(),
                constraints.len(),
                (*has_side_effects).into(),
                0,
                0,
                0,
            )
        }
    }

    /// Each operand's constraint, outputs first.
    pub fn operand_constraints(&self) -> Vec<&str> {
        self.constraints
            .split(',')
            .filter(|item| !item.is_empty() && !item.starts_with('~'))
            .collect()
    }

    /// The text, with those of rustc's `${N}` and `${N:modifier}` replaced that `operand` gives.
    pub fn expand(&self, operand: impl Fn(usize) -> Option<String>) -> String {
        let replace = |rest: &str| {
            let (reference, after) = rest.split_once('}')?;
            Some(operand(reference.split(':').next()?.parse().ok()?)? + after)
        };
        let between_dollars = |text: &str| {
            let mut pieces = text.split("${");
            let first = pieces.next().unwrap_or_default().to_owned();
            pieces.fold(first, |done, rest| done + &replace(rest).unwrap_or(format!("${{{rest}")))
        };
        self.text.split("$$").map(between_dollars).collect::<Vec<_>>().join("$$")
    }
}

impl Value {
    /// The assembly that this instruction calls, if it does.
    pub fn inline_asm(self) -> Option<InlineAsm> {
        let asm = self.is(Opcode::Call).then(|| self.callee())?;
        (asm.kind() == ValueKind::InlineAsm).then(|| InlineAsm {
            // SAFETY: inline assembly, for which LLVM returns the text and its length.
            text: unsafe { copy_text(|length| LLVMGetInlineAsmAsmString(asm, length)) },
            // SAFETY: likewise.
            constraints: unsafe {
                copy_text(|length| LLVMGetInlineAsmConstraintString(asm, length))
            },
            has_side_effects: LLVMGetInlineAsmHasSideEffects(asm) != 0,
        })
    }
}
