//! The unrolling that a loop's metadata asks for.

use super::{Type, Value, context, debug_info, ffi::*, instruction::metadata_kind};
use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Unrolling {
    Wanted,
    Never,
    By(u32),
}

impl Unrolling {
    fn name(self) -> &'static str {
        match self {
            Self::Wanted => "llvm.loop.unroll.enable",
            Self::Never => "llvm.loop.unroll.disable",
            Self::By(_) => "llvm.loop.unroll.count",
        }
    }

    /// `branches` go back to the start of one loop.
    pub fn attach_to(self, branches: &[Value]) {
        let node = |operands: &[Metadata]| {
            // SAFETY: the pointer and count come from one slice.
            unsafe { LLVMMDNodeInContext2(context(), operands.as_ptr(), operands.len()) }
        };
        let name = self.name();
        // SAFETY: the pointer and length come from one string, which LLVM copies.
        let mut hint =
            vec![unsafe { LLVMMDStringInContext2(context(), name.as_ptr().cast(), name.len()) }];
        if let Self::By(count) = self {
            hint.push(LLVMValueAsMetadata(Type::int(32).constant(count)));
        }
        // A loop's node starts with itself.
        // SAFETY: with a count of zero the pointer is not read.
        let itself = unsafe { LLVMTemporaryMDNode(context(), std::ptr::null(), 0) };
        let identity = node(&[itself, node(&hint)]);
        // SAFETY: the node is temporary, and is not used again now that this deletes it.
        unsafe { LLVMMetadataReplaceAllUsesWith(itself, identity) };
        for &branch in branches {
            let identity = LLVMMetadataAsValue(context(), identity);
            LLVMSetMetadata(branch.instruction(), metadata_kind("llvm.loop"), Some(identity));
        }
    }
}

/// As the inside of a metadata node.
impl fmt::Display for Unrolling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "!\"{}\"", self.name())?;
        if let Self::By(count) = self { write!(f, ", i32 {count}") } else { Ok(()) }
    }
}

impl Value {
    /// For a branch that goes round a loop again: what stands for the loop, and what it asks.
    pub fn unrolling(self) -> Option<(Value, Unrolling)> {
        let identity = LLVMGetMetadata(self.instruction(), metadata_kind("llvm.loop"))?;
        let hint = |index| {
            let hint =
                LLVMValueAsMetadata(debug_info::operand(LLVMValueAsMetadata(identity), index)?);
            let name = debug_info::text(debug_info::operand(hint, 0)?);
            let count = debug_info::operand(hint, 1).and_then(Value::as_u64).unwrap_or_default();
            let kinds = [Unrolling::Wanted, Unrolling::Never, Unrolling::By(count as u32)];
            kinds.into_iter().find(|kind| kind.name() == name)
        };
        Some((identity, (1..LLVMGetMDNodeNumOperands(identity) as usize).find_map(hint)?))
    }
}
