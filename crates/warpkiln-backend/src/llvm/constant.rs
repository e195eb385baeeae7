use super::{Builder, Opcode, Space, Type, TypeKind, Value, ValueKind, copy_bytes, ffi::*};

impl Type {
    pub fn zero(self) -> Value {
        LLVMConstNull(self)
    }

    pub fn undef(self) -> Value {
        LLVMGetUndef(self)
    }

    pub fn all_ones(self) -> Value {
        assert!(matches!(self.kind(), TypeKind::Int(_)));
        LLVMConstAllOnes(self)
    }

    /// An integer of this type, truncated to fit.
    pub fn constant(self, value: impl Into<u64>) -> Value {
        let TypeKind::Int(bits) = self.kind() else { panic!("`{self}` is not an integer type") };
        LLVMConstInt(self, value.into() & (u64::MAX >> 64u32.saturating_sub(bits)), 0)
    }

    pub fn float_constant(self, value: f64) -> Value {
        assert!(self.is_float());
        LLVMConstReal(self, value)
    }

    /// The integer with only the sign bit set.
    pub fn signed_min(self) -> Value {
        Builder::for_constants().shl(self.constant(1u32), self.bits() - 1)
    }

    pub fn signed_max(self) -> Value {
        Builder::for_constants().not(self.signed_min())
    }
}

impl Value {
    /// A constant array of these bytes.
    pub fn bytes(bytes: &[u8]) -> Self {
        // SAFETY: the pointer and length come from one slice, which LLVM copies.
        unsafe {
            LLVMConstStringInContext2(super::context(), bytes.as_ptr().cast(), bytes.len(), 1)
        }
    }

    pub fn is_constant(self) -> bool {
        LLVMIsConstant(self) != 0
    }

    pub fn is_zero(self) -> bool {
        LLVMIsNull(self) != 0
    }

    /// Whether no byte of this constant has a value.
    pub fn is_uninitialised(self) -> bool {
        match self.kind() {
            ValueKind::Undef | ValueKind::Poison => true,
            ValueKind::Array | ValueKind::Struct => {
                self.operands().iter().all(|member| member.is_uninitialised())
            }
            // LLVM writes an empty array or struct as zero.
            ValueKind::Zero => !self.ty().any(&|kind| matches!(kind, TypeKind::Array(_, 1..))),
            _ => false,
        }
    }

    /// The value of an integer constant of at most 64 bits.
    pub fn as_u64(self) -> Option<u64> {
        self.is_small_int().then(|| LLVMConstIntGetZExtValue(self))
    }

    pub fn as_i64(self) -> Option<i64> {
        self.is_small_int().then(|| LLVMConstIntGetSExtValue(self))
    }

    /// The bits of an integer or float constant, low word first.
    pub fn words(self) -> Vec<u64> {
        self.expect(matches!(self.kind(), ValueKind::Int | ValueKind::Float), "a number");
        let (fold, width) = (Builder::for_constants(), self.ty().bits());
        let bits = fold.cast(Opcode::BitCast, self, Type::int(width));
        let word = |low| fold.resize(fold.lshr(bits, low), 64).as_u64().expect("constants fold");
        (0..width).step_by(64).map(word).collect()
    }

    /// The bytes of a constant that LLVM stores as a string.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        (self.kind() == ValueKind::DataArray && LLVMIsConstantString(self) != 0).then(|| {
            let mut length = 0;
            // SAFETY: a constant string, whose bytes and length LLVM returns.
            unsafe { copy_bytes(LLVMGetAsString(self, &mut length), length) }
        })
    }

    /// The fields or elements of a constant aggregate or vector.
    pub fn members(self) -> Vec<Value> {
        self.expect(self.is_constant(), "a constant");
        (0..).map_while(|index| LLVMGetAggregateElement(self, index)).collect()
    }

    /// A constant pointer as a generic one.
    pub fn to_generic(self) -> Value {
        self.expect(self.is_constant() && self.ty().space().is_some(), "a constant pointer");
        LLVMConstAddrSpaceCast(self, Type::pointer(Space::Generic))
    }

    fn is_small_int(self) -> bool {
        self.kind() == ValueKind::Int && matches!(self.ty().kind(), TypeKind::Int(..=64))
    }
}
