use super::{
    Block, FloatPredicate, InlineAsm, IntPredicate, Opcode, Type, TypeKind, Value, context, ffi::*,
};
use std::{cell::Cell, cmp::Ordering, ffi::c_char};

const UNNAMED: *const c_char = c"".as_ptr();

/// Makes instructions at one position, and folds those whose operands are constants.
pub struct Builder {
    raw: RawBuilder,
    position: Cell<Position>,
}

#[derive(Clone, Copy)]
enum Position {
    Nowhere,
    Before(Value),
    AtEnd(Block),
}

/// Calls an `LLVMBuild…` function whose only pointer argument is the result's name.
macro_rules! build {
    ($function:ident($builder:expr $(, $argument:expr)*)) => {{
        let builder = $builder.live();
        // SAFETY: the name is a C string, and the rest are live handles and numbers.
        unsafe { $function(builder $(, $argument)*, UNNAMED) }
    }};
}

macro_rules! binary_operations {
    ($($name:ident = $opcode:ident),*) => {$(
        pub fn $name(&self, a: Value, b: Value) -> Value {
            self.binary(Opcode::$opcode, a, b)
        }
    )*};
}

impl Builder {
    /// A builder with no position, for operands that are all constants.
    pub(super) fn for_constants() -> Self {
        Self { raw: LLVMCreateBuilderInContext(context()), position: Position::Nowhere.into() }
    }

    /// Inserts before `instruction`, with its source position.
    pub fn before(instruction: Value) -> Self {
        let builder = Self::for_constants();
        LLVMPositionBuilderBefore(builder.raw, instruction.instruction());
        builder.position.set(Position::Before(instruction));
        // The optimiser drops some positions, but a call must have one, if only line 0.
        let unknown = || {
            let scope = LLVMGetSubprogram(instruction.parent_function())?;
            Some(LLVMDIBuilderCreateDebugLocation(context(), 0, 0, scope, None))
        };
        LLVMSetCurrentDebugLocation2(
            builder.raw,
            LLVMInstructionGetDebugLoc(instruction).or_else(unknown),
        );
        builder
    }

    /// What it makes from now on has no source position.
    pub fn forget_location(&self) {
        LLVMSetCurrentDebugLocation2(self.live(), None);
    }

    pub fn at_end(block: Block) -> Self {
        let builder = Self::for_constants();
        builder.move_to(block);
        builder
    }

    pub fn move_to(&self, block: Block) {
        LLVMPositionBuilderAtEnd(self.raw, block);
        self.position.set(Position::AtEnd(block));
    }

    /// LLVM's builder points at its position, so that must not have been erased.
    fn live(&self) -> RawBuilder {
        match self.position.get() {
            Position::Nowhere => {}
            Position::Before(instruction) => _ = instruction.to_raw(),
            Position::AtEnd(block) => _ = block.to_raw(),
        }
        self.raw
    }

    pub fn block(&self) -> Block {
        LLVMGetInsertBlock(self.live())
    }

    pub fn binary(&self, opcode: Opcode, a: Value, b: Value) -> Value {
        assert!(a.ty() == b.ty(), "`{a}` and `{b}` differ in type");
        build!(LLVMBuildBinOp(self, opcode as u32, a, b))
    }

    binary_operations!(add = Add, sub = Sub, mul = Mul, and = And, or = Or, xor = Xor);

    pub fn not(&self, value: Value) -> Value {
        self.xor(value, value.ty().all_ones())
    }

    pub fn neg(&self, value: Value) -> Value {
        self.sub(value.ty().zero(), value)
    }

    pub fn shl(&self, value: Value, bits: u32) -> Value {
        self.binary(Opcode::Shl, value, value.ty().constant(bits))
    }

    pub fn lshr(&self, value: Value, bits: u32) -> Value {
        self.binary(Opcode::LShr, value, value.ty().constant(bits))
    }

    pub fn icmp(&self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        build!(LLVMBuildICmp(self, predicate as u32, a, b))
    }

    pub fn fcmp(&self, predicate: FloatPredicate, a: Value, b: Value) -> Value {
        build!(LLVMBuildFCmp(self, predicate as u32, a, b))
    }

    pub fn is_negative(&self, value: Value) -> Value {
        self.icmp(IntPredicate::Slt, value, value.ty().zero())
    }

    pub fn is_nonzero(&self, value: Value) -> Value {
        self.icmp(IntPredicate::Ne, value, value.ty().zero())
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        build!(LLVMBuildSelect(self, condition, yes, no))
    }

    /// `a` if the comparison holds, else `b`: a minimum or a maximum.
    pub fn pick(&self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.select(self.icmp(predicate, a, b), a, b)
    }

    /// Returns `value` itself if it already has the type.
    pub fn cast(&self, opcode: Opcode, value: Value, ty: Type) -> Value {
        build!(LLVMBuildCast(self, opcode as u32, value, ty))
    }

    /// Truncates or zero-extends an integer.
    pub fn resize(&self, value: Value, bits: u32) -> Value {
        self.resize_as(false, value, bits)
    }

    pub fn resize_as(&self, signed: bool, value: Value, bits: u32) -> Value {
        let extend = if signed { Opcode::SExt } else { Opcode::ZExt };
        match value.ty().bits().cmp(&bits) {
            Ordering::Less => self.cast(extend, value, Type::int(bits)),
            Ordering::Equal => value,
            Ordering::Greater => self.cast(Opcode::Trunc, value, Type::int(bits)),
        }
    }

    /// The bits of a number or a pointer, as an integer.
    pub fn to_bits(&self, value: Value) -> Value {
        let opcode = if value.ty().space().is_some() { Opcode::PtrToInt } else { Opcode::BitCast };
        self.cast(opcode, value, Type::int(value.ty().bits()))
    }

    /// The inverse of [`Self::to_bits`]. Bits beyond the type's width are dropped.
    pub fn bits_as(&self, bits: Value, ty: Type) -> Value {
        let opcode = if ty.space().is_some() { Opcode::IntToPtr } else { Opcode::BitCast };
        self.cast(opcode, self.resize(bits, ty.bits()), ty)
    }

    /// An integer as pieces of `bits` each, lowest first.
    pub fn split(&self, value: Value, bits: u32) -> Vec<Value> {
        let piece = |low| self.resize(self.lshr(value, low), bits);
        (0..value.ty().bits()).step_by(bits as usize).map(piece).collect()
    }

    /// The inverse of [`Self::split`].
    pub fn join(&self, pieces: &[Value]) -> Value {
        let step = pieces[0].ty().bits();
        let width = step * pieces.len() as u32;
        let placed = pieces
            .iter()
            .zip(0..)
            .map(|(&piece, index)| self.shl(self.resize(piece, width), index * step));
        placed.reduce(|a, b| self.or(a, b)).expect("there is a first piece")
    }

    /// The fields or elements of an aggregate or a vector.
    pub fn unpack(&self, value: Value) -> Vec<Value> {
        let member = |index: u32| {
            if value.ty().is_vector() {
                let index = Type::int(32).constant(index);
                build!(LLVMBuildExtractElement(self, value, index))
            } else {
                build!(LLVMBuildExtractValue(self, value, index))
            }
        };
        (0..value.ty().members().len() as u32).map(member).collect()
    }

    /// The inverse of [`Self::unpack`].
    pub fn pack(&self, ty: Type, members: &[Value]) -> Value {
        assert!(ty.members().into_iter().eq(members.iter().map(|member| member.ty())));
        members.iter().zip(0u32..).fold(ty.undef(), |whole, (&member, index)| {
            if ty.is_vector() {
                let index = Type::int(32).constant(index);
                build!(LLVMBuildInsertElement(self, whole, member, index))
            } else {
                build!(LLVMBuildInsertValue(self, whole, member, index))
            }
        })
    }

    /// A copy, with the same operands and source position.
    pub fn duplicate(&self, instruction: Value) -> Value {
        self.insert(LLVMInstructionClone(instruction.instruction()))
    }

    pub(super) fn insert(&self, instruction: Value) -> Value {
        LLVMSetCurrentDebugLocation2(self.live(), LLVMInstructionGetDebugLoc(instruction));
        LLVMInsertIntoBuilder(self.live(), instruction);
        instruction
    }

    pub fn freeze(&self, value: Value) -> Value {
        build!(LLVMBuildFreeze(self, value))
    }

    pub fn phi(&self, ty: Type) -> Value {
        build!(LLVMBuildPhi(self, ty))
    }

    pub fn alloca(&self, ty: Type) -> Value {
        build!(LLVMBuildAlloca(self, ty))
    }

    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        build!(LLVMBuildLoad2(self, ty, pointer))
    }

    pub fn store(&self, value: Value, pointer: Value) -> Value {
        LLVMBuildStore(self.live(), value, pointer)
    }

    pub fn copy(&self, to: Value, from: Value, bytes: u64, align: u32) {
        LLVMBuildMemCpy(self.live(), to, align, from, align, Type::int(64).constant(bytes));
    }

    /// `pointer` moved by a number of bytes.
    pub fn offset(&self, pointer: Value, bytes: Value) -> Value {
        self.element_address(Type::int(8), pointer, &[bytes])
    }

    /// [`Self::offset`], within one object.
    pub fn inner_offset(&self, pointer: Value, bytes: Value) -> Value {
        // SAFETY: there is one index, and the name is a C string.
        unsafe {
            LLVMBuildInBoundsGEP2(self.live(), Type::int(8), pointer, &bytes.to_raw(), 1, UNNAMED)
        }
    }

    pub fn element_address(&self, ty: Type, pointer: Value, indices: &[Value]) -> Value {
        let indices = Vec::from_iter(indices.iter().map(|index| index.to_raw()));
        // SAFETY: the pointer and count come from one slice, and the name is a C string.
        unsafe {
            LLVMBuildGEP2(self.live(), ty, pointer, indices.as_ptr(), indices.len() as u32, UNNAMED)
        }
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        self.call_as(function.value_type(), function, arguments)
    }

    pub fn call_as(&self, ty: Type, callee: Value, arguments: &[Value]) -> Value {
        let TypeKind::Function { params, .. } = ty.kind() else {
            panic!("`{ty}` cannot be called")
        };
        assert!(
            params.into_iter().eq(arguments.iter().map(|argument| argument.ty())),
            "wrong arguments for `{ty}`"
        );
        let arguments = Vec::from_iter(arguments.iter().map(|argument| argument.to_raw()));
        // SAFETY: the pointer and count come from one slice.
        unsafe {
            LLVMBuildCall2(
                self.live(),
                ty,
                callee,
                arguments.as_ptr(),
                arguments.len() as u32,
                UNNAMED,
            )
        }
    }

    /// Inline PTX that is neither removed nor moved across other side effects.
    pub fn asm(&self, text: &str, constraints: &str, result: Type, arguments: &[Value]) -> Value {
        self.call_asm(text, constraints, true, result, arguments)
    }

    fn call_asm(
        &self,
        text: &str,
        constraints: &str,
        has_side_effects: bool,
        result: Type,
        arguments: &[Value],
    ) -> Value {
        let ty = Type::function(
            result,
            &arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>(),
        );
        let asm =
            InlineAsm { text: text.into(), constraints: constraints.into(), has_side_effects };
        self.call_as(ty, asm.callee(ty), arguments)
    }

    /// Inline PTX that only computes its result from its arguments.
    pub fn pure_asm(
        &self,
        text: &str,
        constraints: &str,
        result: Type,
        arguments: &[Value],
    ) -> Value {
        let call = self.call_asm(text, constraints, false, result, arguments);
        call.make_pure();
        call
    }

    /// Returns `value`, or nothing if it is void.
    pub fn ret(&self, value: Value) -> Value {
        if value.ty() == Type::void() {
            LLVMBuildRetVoid(self.live())
        } else {
            LLVMBuildRet(self.live(), value)
        }
    }

    pub fn ret_nothing(&self) {
        LLVMBuildRetVoid(self.live());
    }

    pub fn unreachable(&self) -> Value {
        LLVMBuildUnreachable(self.live())
    }

    pub fn jump(&self, to: Block) {
        LLVMBuildBr(self.live(), to);
    }

    pub fn branch(&self, condition: Value, yes: Block, no: Block) {
        LLVMBuildCondBr(self.live(), condition, yes, no);
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: the builder is ours alone.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}
