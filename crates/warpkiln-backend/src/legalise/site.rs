//! What a rule is given.

use crate::{
    llvm::{Builder, Module, Opcode, Type, Value},
    tools::libdevice::Libdevice,
};
use warpkiln_toolkit::NvvmArch;

/// One instruction that a rule may replace.
pub struct Site<'a> {
    pub module: &'a Module,
    pub libdevice: &'a Libdevice,
    pub arch: NvvmArch,
    pub instruction: Value,
    pub opcode: Opcode,
    /// For an intrinsic, its name without `llvm.` and without its type suffixes; else empty.
    pub intrinsic: String,
    /// A call's arguments, or any other instruction's operands.
    pub operands: Vec<Value>,
    /// Positioned just before the instruction.
    pub builder: Builder,
}

impl Site<'_> {
    pub fn ty(&self) -> Type {
        self.instruction.ty()
    }

    /// Calls the external function or intrinsic `name`.
    pub fn call(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        self.builder.call(self.module.declare(name, signature(result, arguments)), arguments)
    }

    /// What a rule returns to delete an instruction that has no result.
    pub fn nothing(&self) -> Value {
        assert!(self.ty() == Type::void());
        self.instruction
    }
}

pub fn signature(result: Type, arguments: &[Value]) -> Type {
    Type::function(result, &arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>())
}

/// `uadd.sat` for a call to `llvm.uadd.sat.i32`.
pub fn intrinsic_family(instruction: Value) -> String {
    let is_type_suffix = |part: &&str| {
        let mut letters = part.chars();
        letters.next().is_some_and(|kind| "ifpv".contains(kind))
            && letters.next().is_some_and(|next| next.is_ascii_digit())
    };
    let name = instruction.intrinsic().unwrap_or_default();
    name.split('.').take_while(|part| !is_type_suffix(part)).collect::<Vec<_>>().join(".")
}
