//! LLVM's enumerations, with the numbers of LLVM 22's C headers and the keywords of its IR.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_LLVM_23: AtomicBool = AtomicBool::new(false);

pub(super) fn use_numbers_of(llvm: u32) {
    IS_LLVM_23.store(llvm >= 23, Relaxed);
}

impl Opcode {
    /// LLVM 23 has an opcode for each kind of branch.
    pub(super) fn from_llvm(number: u32) -> Self {
        if matches!(number, 70 | 71) && IS_LLVM_23.load(Relaxed) {
            Self::Br
        } else {
            Self::from_raw(number)
        }
    }
}

impl ValueKind {
    /// LLVM 23 has one more kind, for constant bytes.
    pub(super) fn from_llvm(number: u32) -> Self {
        match number {
            _ if !IS_LLVM_23.load(Relaxed) => Self::from_raw(number),
            19 => Self::Other,
            20.. => Self::from_raw(number - 1),
            _ => Self::from_raw(number),
        }
    }
}

macro_rules! enumeration {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $number:literal $keyword:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant = $number,)*
            /// One that rustc does not produce for this target.
            Other = 0xffff,
        }

        impl $name {
            pub(super) fn from_raw(number: u32) -> Self {
                match number {
                    $($number => Self::$variant,)*
                    _ => Self::Other,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => $keyword,)*
                    Self::Other => "<unknown>",
                })
            }
        }
    };
}

enumeration! {
    Opcode {
        Ret = 1 "ret", Br = 2 "br", Switch = 3 "switch", Unreachable = 7 "unreachable",
        Add = 8 "add", Sub = 10 "sub", Mul = 12 "mul",
        UDiv = 14 "udiv", SDiv = 15 "sdiv", URem = 17 "urem", SRem = 18 "srem",
        FAdd = 9 "fadd", FSub = 11 "fsub", FMul = 13 "fmul", FDiv = 16 "fdiv", FRem = 19 "frem",
        FNeg = 66 "fneg",
        Shl = 20 "shl", LShr = 21 "lshr", AShr = 22 "ashr", And = 23 "and", Or = 24 "or", Xor = 25 "xor",
        Alloca = 26 "alloca", Load = 27 "load", Store = 28 "store", Gep = 29 "getelementptr",
        Trunc = 30 "trunc", ZExt = 31 "zext", SExt = 32 "sext",
        FpToUi = 33 "fptoui", FpToSi = 34 "fptosi", UiToFp = 35 "uitofp", SiToFp = 36 "sitofp",
        FpTrunc = 37 "fptrunc", FpExt = 38 "fpext",
        PtrToInt = 39 "ptrtoint", PtrToAddr = 69 "ptrtoaddr", IntToPtr = 40 "inttoptr",
        BitCast = 41 "bitcast", AddrSpaceCast = 60 "addrspacecast",
        ICmp = 42 "icmp", FCmp = 43 "fcmp", Phi = 44 "phi", Call = 45 "call", Select = 46 "select",
        ExtractElement = 50 "extractelement", InsertElement = 51 "insertelement",
        ExtractValue = 53 "extractvalue", InsertValue = 54 "insertvalue", Freeze = 68 "freeze",
        Fence = 55 "fence", CmpXchg = 56 "cmpxchg", AtomicRmw = 57 "atomicrmw",
    }
}

enumeration! {
    ValueKind {
        Argument = 0 "argument", Block = 1 "block", Function = 5 "function", Variable = 8 "variable",
        Expression = 10 "constant expression",
        Array = 11 "array", Struct = 12 "struct", Vector = 13 "vector",
        Undef = 14 "undef", Zero = 15 "zeroinitializer", DataArray = 16 "array", DataVector = 17 "vector",
        Int = 18 "integer", Float = 19 "float", Null = 20 "null",
        InlineAsm = 23 "asm", Instruction = 24 "instruction", Poison = 25 "poison",
    }
}

enumeration! {
    IntPredicate {
        Eq = 32 "eq", Ne = 33 "ne",
        Ugt = 34 "ugt", Uge = 35 "uge", Ult = 36 "ult", Ule = 37 "ule",
        Sgt = 38 "sgt", Sge = 39 "sge", Slt = 40 "slt", Sle = 41 "sle",
    }
}

impl IntPredicate {
    /// The one that holds when this does not.
    pub fn negated(self) -> Self {
        use IntPredicate::*;
        self.partner([(Eq, Ne), (Ugt, Ule), (Uge, Ult), (Sgt, Sle), (Sge, Slt)])
    }

    /// The same with its sides exchanged.
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        self.partner([(Ugt, Ult), (Uge, Ule), (Sgt, Slt), (Sge, Sle)])
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Sgt | Self::Sge | Self::Slt | Self::Sle)
    }

    pub fn is_greater(self) -> bool {
        matches!(self, Self::Ugt | Self::Uge | Self::Sgt | Self::Sge)
    }

    pub fn is_strict(self) -> bool {
        matches!(self, Self::Ugt | Self::Ult | Self::Sgt | Self::Slt)
    }

    fn partner<const N: usize>(self, pairs: [(Self, Self); N]) -> Self {
        let mut both_ways = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        both_ways.find(|&(own, _)| own == self).map_or(self, |(_, other)| other)
    }
}

enumeration! {
    FloatPredicate {
        False = 0 "false", Oeq = 1 "oeq", Ogt = 2 "ogt", Oge = 3 "oge", Olt = 4 "olt", Ole = 5 "ole",
        One = 6 "one", Ord = 7 "ord", Uno = 8 "uno", Ueq = 9 "ueq", Ugt = 10 "ugt", Uge = 11 "uge",
        Ult = 12 "ult", Ule = 13 "ule", Une = 14 "une", True = 15 "true",
    }
}

enumeration! {
    Ordering {
        NotAtomic = 0 "", Unordered = 1 "unordered", Relaxed = 2 "monotonic", Acquire = 4 "acquire",
        Release = 5 "release", AcqRel = 6 "acq_rel", SeqCst = 7 "seq_cst",
    }
}

enumeration! {
    /// What an `atomicrmw` does.
    RmwOp {
        Xchg = 0 "xchg", Add = 1 "add", Sub = 2 "sub", And = 3 "and", Nand = 4 "nand", Or = 5 "or",
        Xor = 6 "xor", Max = 7 "max", Min = 8 "min", UMax = 9 "umax", UMin = 10 "umin",
    }
}

enumeration! {
    Linkage {
        External = 0 "external", LinkOnce = 3 "linkonce_odr", Appending = 7 "appending",
        Internal = 8 "internal", Private = 9 "private",
    }
}

enumeration! {
    /// NVVM's address spaces.
    Space {
        Generic = 0 "generic", Global = 1 "global", Shared = 3 "shared", Constant = 4 "constant",
    }
}

impl Space {
    /// The state space that a static ends up in.
    pub fn in_ptx(self) -> &'static str {
        match self {
            Self::Shared => "shared",
            Self::Constant => "const",
            Self::Generic | Self::Global | Self::Other => "global",
        }
    }
}
