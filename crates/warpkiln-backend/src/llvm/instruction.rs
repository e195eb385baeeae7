use super::{
    Builder, FloatPredicate, IntPredicate, Opcode, Ordering, RmwOp, Type, Value, ValueKind,
    context,
    ffi::*,
    liveness::{self, Lifespan, Stamp},
};
use std::{
    hash::{Hash, Hasher},
    iter::successors,
};

#[derive(Clone, Copy)]
pub struct Block(RawBlock, Stamp);

impl Crosses for Block {
    type Raw = RawBlock;

    fn to_raw(self) -> RawBlock {
        self.1.assert_live(self.0.0.addr().get());
        self.0
    }

    unsafe fn from_raw(raw: RawBlock) -> Self {
        Self(raw, Stamp::now(Lifespan::Module))
    }
}

impl PartialEq for Block {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Block {}

impl Hash for Block {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state)
    }
}

impl Block {
    pub fn instructions(self) -> Vec<Value> {
        successors(LLVMGetFirstInstruction(self), |&previous| LLVMGetNextInstruction(previous))
            .collect()
    }

    pub fn phis(self) -> Vec<Value> {
        let all =
            successors(LLVMGetFirstInstruction(self), |&previous| LLVMGetNextInstruction(previous));
        all.take_while(|instruction| instruction.is(Opcode::Phi)).collect()
    }

    /// Has the `phi`s take from `new` what they took from `old`, or with `None` drop it. They are made anew.
    pub fn replace_predecessor(self, old: Block, new: impl Into<Option<Block>>) {
        let new = new.into();
        for phi in self.phis() {
            let replacement = Builder::before(phi).phi(phi.ty());
            for (value, from) in phi.incoming() {
                if let Some(from) = if from == old { new } else { Some(from) } {
                    replacement.add_incoming(value, from);
                }
            }
            phi.replace_with(replacement);
        }
    }

    /// Moves these instructions to a new block, which it returns.
    pub fn gathering(function: Value, instructions: &[Value]) -> Block {
        let block = function.append_block();
        let end = Builder::at_end(block).unreachable();
        instructions.iter().for_each(|instruction| instruction.move_before(end));
        end.erase();
        block
    }

    pub fn terminator(self) -> Value {
        LLVMGetLastInstruction(self).expect("a finished block")
    }

    pub fn function(self) -> Value {
        LLVMGetBasicBlockParent(self)
    }

    pub(super) fn mark_erased(self) {
        liveness::erased(self.0.0.addr().get());
    }
}

impl Value {
    pub fn block(self) -> Block {
        LLVMGetInstructionParent(self.instruction())
    }

    /// The function that an instruction or an argument belongs to.
    pub fn parent_function(self) -> Value {
        if self.kind() == ValueKind::Argument {
            LLVMGetParamParent(self)
        } else {
            self.block().function()
        }
    }

    /// Removes an instruction that nothing uses.
    pub fn erase(self) {
        self.expect(LLVMGetFirstUse(self.instruction()).is_none(), "unused");
        LLVMInstructionEraseFromParent(self);
        self.mark_erased();
    }

    /// Gives this instruction's uses to `replacement`, and erases it.
    pub fn replace_with(self, replacement: Value) {
        if self.ty() != Type::void() {
            self.replace_uses_with(replacement);
        }
        self.erase();
    }

    pub fn successors(self) -> Vec<Block> {
        self.expect_opcode(&[Opcode::Br, Opcode::Switch, Opcode::Ret, Opcode::Unreachable]);
        (0..LLVMGetNumSuccessors(self)).map(|index| LLVMGetSuccessor(self, index)).collect()
    }

    pub fn set_successor(self, index: u32, block: Block) {
        assert!((index as usize) < self.successors().len());
        LLVMSetSuccessor(self, index, block);
    }

    pub fn move_before(self, other: Value) {
        LLVMInstructionRemoveFromParent(self.instruction());
        Builder::before(other).insert(self);
    }

    pub fn replace_operand(self, old: Value, new: Value) {
        let places = (0..).zip(self.operands()).filter(|&(_, operand)| operand == old);
        places.for_each(|(index, _)| self.set_operand(index, new));
    }

    /// An `add`, or an `or` of values with no bit in common.
    pub fn is_sum(self) -> bool {
        self.kind() == ValueKind::Instruction
            && (self.is(Opcode::Add) || self.is(Opcode::Or) && LLVMGetIsDisjoint(self) != 0)
    }

    /// A `zext` of a value that is known not to be negative.
    pub fn extends_natural(self) -> bool {
        self.kind() == ValueKind::Instruction && self.is(Opcode::ZExt) && LLVMGetNNeg(self) != 0
    }

    /// Whether a load or a store is neither volatile nor atomic.
    pub fn is_plain_access(self) -> bool {
        self.ordering() == Ordering::NotAtomic && !self.flags().contains(&"volatile")
    }

    /// A switch's cases, without its default, which is its first successor.
    pub fn cases(self) -> Vec<(Value, Block)> {
        self.expect_opcode(&[Opcode::Switch]);
        let case = |index| (LLVMGetSwitchCaseValue(self, index), LLVMGetSuccessor(self, index));
        (1..LLVMGetNumSuccessors(self)).map(case).collect()
    }

    pub fn incoming(self) -> Vec<(Value, Block)> {
        self.expect_opcode(&[Opcode::Phi]);
        self.operands()
            .into_iter()
            .zip(0..)
            .map(|(value, index)| (value, LLVMGetIncomingBlock(self, index)))
            .collect()
    }

    pub fn incoming_from(self, block: Block) -> Value {
        self.incoming().into_iter().find(|&(_, from)| from == block).expect("a predecessor").0
    }

    pub fn add_incoming(self, value: Value, from: Block) {
        self.expect_opcode(&[Opcode::Phi]);
        // SAFETY: one value and one block, as the count says.
        unsafe { LLVMAddIncoming(self, &value.to_raw(), &from.to_raw(), 1) }
    }

    pub fn int_predicate(self) -> IntPredicate {
        self.expect_opcode(&[Opcode::ICmp]);
        IntPredicate::from_raw(LLVMGetICmpPredicate(self))
    }

    pub fn float_predicate(self) -> FloatPredicate {
        self.expect_opcode(&[Opcode::FCmp]);
        FloatPredicate::from_raw(LLVMGetFCmpPredicate(self))
    }

    /// Those of the instruction's flags that every NVVM dialect knows.
    pub fn flags(self) -> Vec<&'static str> {
        use Opcode::*;
        let flags = match self.opcode() {
            Some(Gep) => vec![("inbounds", LLVMIsInBounds(self))],
            _ if self.kind() != ValueKind::Instruction => Vec::new(),
            Some(Add | Sub | Mul | Shl) => {
                vec![("nuw", LLVMGetNUW(self)), ("nsw", LLVMGetNSW(self))]
            }
            Some(UDiv | SDiv | LShr | AShr) => vec![("exact", LLVMGetExact(self))],
            Some(Load | Store) => vec![("volatile", LLVMGetVolatile(self))],
            _ => Vec::new(),
        };
        flags.into_iter().filter(|&(_, set)| set != 0).map(|(name, _)| name).collect()
    }

    /// Promises that an `add`, `sub`, `mul` or `shl` does not wrap as signed, or as unsigned. A constant needs none.
    pub fn promise_no_wrap(self, signed: bool, unsigned: bool) {
        if self.kind() == ValueKind::Instruction {
            self.expect_opcode(&[Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Shl]);
            LLVMSetNSW(self, signed.into());
            LLVMSetNUW(self, unsigned.into());
        }
    }

    /// Gives a load or a store the alignment and the volatility of another.
    pub fn copy_access_from(self, other: Value) {
        self.set_alignment(other.alignment());
        self.set_volatile(LLVMGetVolatile(other) != 0);
    }

    pub fn set_volatile(self, on: bool) {
        self.expect_opcode(&[Opcode::Load, Opcode::Store]);
        LLVMSetVolatile(self, on.into());
    }

    /// The type that a `getelementptr` indexes, or that an `alloca` allocates.
    pub fn element_type(self) -> Type {
        self.expect_opcode(&[Opcode::Gep, Opcode::Alloca]);
        if self.is(Opcode::Gep) {
            LLVMGetGEPSourceElementType(self)
        } else {
            LLVMGetAllocatedType(self)
        }
    }

    pub fn indices(self) -> Vec<u32> {
        self.expect_opcode(&[Opcode::ExtractValue, Opcode::InsertValue]);
        // SAFETY: these instructions own an array of that many indices.
        unsafe {
            std::slice::from_raw_parts(LLVMGetIndices(self), LLVMGetNumIndices(self) as usize)
        }
        .to_vec()
    }

    /// Any instruction's ordering. For a `cmpxchg` it covers both success and failure.
    pub fn ordering(self) -> Ordering {
        match self.opcode() {
            Some(Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::AtomicRmw) => {
                Ordering::from_raw(LLVMGetOrdering(self))
            }
            Some(Opcode::CmpXchg) => {
                let success = Ordering::from_raw(LLVMGetCmpXchgSuccessOrdering(self));
                match (success, Ordering::from_raw(LLVMGetCmpXchgFailureOrdering(self))) {
                    (_, Ordering::SeqCst) => Ordering::SeqCst,
                    (Ordering::Relaxed, Ordering::Acquire) => Ordering::Acquire,
                    (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
                    _ => success,
                }
            }
            _ => Ordering::NotAtomic,
        }
    }

    /// Whether a fence only restrains the compiler.
    pub fn is_single_threaded(self) -> bool {
        self.expect_opcode(&[Opcode::Fence]);
        LLVMIsAtomicSingleThread(self) != 0
    }

    pub fn rmw_op(self) -> RmwOp {
        self.expect_opcode(&[Opcode::AtomicRmw]);
        RmwOp::from_raw(LLVMGetAtomicRMWBinOp(self))
    }

    pub fn callee(self) -> Value {
        LLVMGetCalledValue(self.call())
    }

    /// The function type that a call uses, which need not be its callee's.
    pub fn call_type(self) -> Type {
        LLVMGetCalledFunctionType(self.call())
    }

    pub fn arguments(self) -> Vec<Value> {
        (0..LLVMGetNumArgOperands(self.call())).map(|index| self.operand(index)).collect()
    }

    /// For a call to `llvm.x.y.i32`, `x.y.i32`.
    pub fn intrinsic(self) -> Option<String> {
        let callee = self.is(Opcode::Call).then(|| self.callee())?;
        callee.is_function().then(|| callee.name())?.strip_prefix("llvm.").map(Into::into)
    }

    pub fn has_metadata(self, kind: &str) -> bool {
        LLVMGetMetadata(self.instruction(), metadata_kind(kind)).is_some()
    }

    /// Attaches an empty node, as for `invariant.load`.
    pub fn set_metadata_flag(self, kind: &str) {
        // SAFETY: with a count of zero the pointer is not read.
        let node = unsafe { LLVMMDNodeInContext2(context(), std::ptr::null(), 0) };
        LLVMSetMetadata(
            self.instruction(),
            metadata_kind(kind),
            Some(LLVMMetadataAsValue(context(), node)),
        );
    }

    pub fn remove_metadata(self, kind: &str) {
        LLVMSetMetadata(self.instruction(), metadata_kind(kind), None);
    }

    pub(super) fn instruction(self) -> Self {
        self.expect(self.kind() == ValueKind::Instruction, "an instruction");
        self
    }

    fn call(self) -> Self {
        self.expect_opcode(&[Opcode::Call]);
        self
    }
}

pub(super) fn metadata_kind(name: &str) -> u32 {
    // SAFETY: the pointer and length come from one string.
    unsafe { LLVMGetMDKindIDInContext(context(), name.as_ptr().cast(), name.len() as u32) }
}
