use super::{
    Opcode, Type, ValueKind, copy_text,
    ffi::*,
    liveness::{self, Lifespan, Stamp},
    take_message,
};
use std::{
    fmt,
    hash::{Hash, Hasher},
    iter::successors,
};

/// A constant, global, function, argument or instruction.
#[derive(Clone, Copy)]
pub struct Value {
    raw: RawValue,
    kind: ValueKind,
    stamp: Stamp,
}

impl Crosses for Value {
    type Raw = RawValue;

    fn to_raw(self) -> RawValue {
        self.stamp.assert_live(self.raw.0.addr().get());
        self.raw
    }

    unsafe fn from_raw(raw: RawValue) -> Self {
        use ValueKind::*;
        let kind = ValueKind::from_llvm(LLVMGetValueKind(raw));
        let lifespan = match kind {
            Expression | Array | Struct | Vector | Other => Lifespan::Expression,
            Instruction | Block | Function | Variable | Argument => Lifespan::Module,
            Undef | Poison | Zero | Null | Int | Float | DataArray | DataVector | InlineAsm => {
                Lifespan::Context
            }
        };
        Self { raw, kind, stamp: Stamp::now(lifespan) }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state)
    }
}

impl Value {
    pub fn kind(self) -> ValueKind {
        self.kind
    }

    pub fn ty(self) -> Type {
        LLVMTypeOf(self)
    }

    pub fn name(self) -> String {
        // SAFETY: LLVM returns the name and its length.
        unsafe { copy_text(|length| LLVMGetValueName2(self, length)) }
    }

    pub fn set_name(self, name: &str) {
        // SAFETY: the pointer and length come from one string, which LLVM copies.
        unsafe { LLVMSetValueName2(self, name.as_ptr().cast(), name.len()) }
    }

    /// The opcode of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            ValueKind::Instruction => Some(Opcode::from_llvm(LLVMGetInstructionOpcode(self))),
            ValueKind::Expression => Some(Opcode::from_llvm(LLVMGetConstOpcode(self))),
            _ => None,
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// The operands of an instruction or a compound constant; none for other values.
    pub fn operands(self) -> Vec<Value> {
        (0..self.operand_count()).filter_map(|index| LLVMGetOperand(self, index)).collect()
    }

    pub fn operand(self, index: u32) -> Value {
        assert!(index < self.operand_count(), "`{self}` has no operand {index}");
        LLVMGetOperand(self, index).expect("operands are set")
    }

    pub fn set_operand(self, index: u32, operand: Value) {
        assert!(self.kind() == ValueKind::Instruction && index < self.operand_count());
        LLVMSetOperand(self, index, operand);
    }

    /// Each user, once for each of its uses.
    pub fn users(self) -> Vec<Value> {
        self.expect(!matches!(self.kind(), ValueKind::Int | ValueKind::Float), "tracked by LLVM");
        successors(LLVMGetFirstUse(self), |&edge| LLVMGetNextUse(edge)).map(LLVMGetUser).collect()
    }

    pub fn replace_uses_with(self, replacement: Value) {
        assert!(self.ty() == replacement.ty(), "`{replacement}` cannot stand for `{self}`");
        LLVMReplaceAllUsesWith(self, replacement);
        if !matches!(self.kind, ValueKind::Instruction | ValueKind::Argument) {
            liveness::sweep(Lifespan::Expression);
        }
    }

    /// Whether only constants use it, which are unused in their turn.
    pub fn is_unused(self) -> bool {
        self.users()
            .into_iter()
            .all(|user| user.is_constant() && !user.is_global() && user.is_unused())
    }

    /// The alignment of a variable, an `alloca` or a memory access; 0 if a variable states none.
    pub fn alignment(self) -> u32 {
        self.expect_alignment();
        LLVMGetAlignment(self)
    }

    pub fn set_alignment(self, bytes: u32) {
        self.expect_alignment();
        LLVMSetAlignment(self, bytes);
    }

    /// What a pointer is derived from by offsets and address space casts.
    pub fn base_object(self) -> Value {
        match self.opcode() {
            Some(Opcode::Gep | Opcode::AddrSpaceCast) => self.operand(0).base_object(),
            _ => self,
        }
    }

    /// Call this once LLVM has destroyed it.
    pub(super) fn mark_erased(self) {
        liveness::erased(self.raw.0.addr().get());
    }

    /// LLVM's C API does not check kinds, so the wrappers do.
    #[track_caller]
    pub(super) fn expect(self, holds: bool, what: &str) {
        assert!(holds, "`{self}` is not {what}");
    }

    #[track_caller]
    pub(super) fn expect_opcode(self, opcodes: &[Opcode]) {
        let holds = self.opcode().is_some_and(|opcode| opcodes.contains(&opcode));
        assert!(holds, "`{self}` is not one of {opcodes:?}");
    }

    fn expect_alignment(self) {
        if self.kind() != ValueKind::Variable {
            self.expect_opcode(&[Opcode::Alloca, Opcode::Load, Opcode::Store]);
        }
    }

    fn operand_count(self) -> u32 {
        use ValueKind::*;
        match self.kind() {
            Instruction | Expression | Array | Struct | Vector => LLVMGetNumOperands(self) as u32,
            _ => 0,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the text is a fresh LLVM message.
        f.write_str(unsafe { take_message(LLVMPrintValueToString(*self)) }.trim())
    }
}
