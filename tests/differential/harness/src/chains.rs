//! Chains of two to four operations and casts on an 8- or 16-bit number, which are run on every input.
//!
//! ptxas computes narrow numbers in wide registers, and gets some short sequences wrong. Random programs are too
//! long to keep such a sequence whole, and have too few inputs.

use fastrand::Rng;

/// How many chains share a kernel.
pub const IN_A_KERNEL: u64 = 16;
/// Chain `j` of a kernel reads the input at `i + j`, so that it has a load of its own.
pub const INPUTS: usize = 1 << 16;

macro_rules! types {
    ($($variant:ident $ty:ident),*) => {
        #[derive(Clone, Copy, PartialEq)]
        enum Type { $($variant),* }

        #[derive(Clone, Copy)]
        enum Number { $($variant($ty)),* }

        impl Type {
            const ALL: [Self; 10] = [$(Self::$variant),*];

            fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($ty)),* }
            }
        }

        #[allow(clippy::unnecessary_cast)]
        impl Number {
            fn cast(self, to: Type) -> Self {
                match self { $(Self::$variant(value) => cast!(value, to)),* }
            }
        }
    };
}

macro_rules! cast {
    ($value:ident, $to:ident) => {
        match $to {
            Type::U8 => Number::U8($value as _),
            Type::I8 => Number::I8($value as _),
            Type::U16 => Number::U16($value as _),
            Type::I16 => Number::I16($value as _),
            Type::U32 => Number::U32($value as _),
            Type::I32 => Number::I32($value as _),
            Type::U64 => Number::U64($value as _),
            Type::I64 => Number::I64($value as _),
            Type::F32 => Number::F32($value as _),
            Type::F64 => Number::F64($value as _),
        }
    };
}

types!(U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64);

/// One expression of `a` and `b`, which have the type `T`. rustc compiles the same tokens for both sides.
struct Operation {
    source: &'static str,
    apply: fn(Number, Number) -> Number,
}

macro_rules! operations {
    ($name:ident for $types:tt |$a:ident, $b:ident| $($body:expr;)*) => {
        #[allow(unused_variables, unused_comparisons, clippy::all)]
        const $name: &[Operation] = &[$(Operation {
            source: stringify!($body),
            apply: |a, b| operations!(@apply (a, b), $types, $a, $b, $body),
        }),*];
    };
    (@apply $pair:expr, [$($variant:ident $ty:ident),*], $a:ident, $b:ident, $body:expr) => {
        match $pair {
            $((Number::$variant($a), Number::$variant($b)) => {
                #[allow(dead_code)]
                type T = $ty;
                Number::$variant($body)
            })*
            _ => unreachable!("both are cast to the operation's type"),
        }
    };
}

operations! { ON_INTEGERS for [U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64] |a, b|
    a.wrapping_add(b); a.wrapping_sub(b); b.wrapping_sub(a); a.wrapping_mul(b); a.wrapping_mul(a);
    a.saturating_add(b); a.saturating_sub(b); b.saturating_sub(a); a.saturating_mul(b);
    a.checked_div(b).unwrap_or(1); a.checked_rem(b).unwrap_or(1); b.checked_div(a).unwrap_or(1); b.checked_rem(a).unwrap_or(1);
    a.checked_rem_euclid(b).unwrap_or(1); a.checked_add(b).unwrap_or(b); a.overflowing_mul(b).1 as T;
    a.min(b); a.max(b); a.min(b).max(!b); a.max(b).min(b.wrapping_add(100)); a.abs_diff(b) as T; a.midpoint(b);
    a & b; a | b; a ^ b; !a; a.wrapping_neg(); if a < 0 { a.wrapping_neg() } else { a };
    a.wrapping_shl(b as u32); a.wrapping_shr(b as u32); b.wrapping_shl(a as u32); b.wrapping_shr(a as u32); a.rotate_left(b as u32);
    a.count_ones() as T; a.leading_zeros() as T; a.trailing_zeros() as T; a.swap_bytes(); a.reverse_bits();
    ((a as i64).wrapping_mul(b as i64) >> T::BITS.min(32)) as T;
    (a == b) as T; (a < b) as T; (a >= b) as T; (a > b) as T; a.cmp(&b) as T;
    if a == b { 7 } else { a }; if a != b { !a } else { a }; if a < b { b } else { !a }; if a > b { a >> 1 } else { 3 };
}

operations! { ON_FLOATS for [F32 f32, F64 f64] |a, b|
    a + b; b - a; a * b; a * 0.5; a / 3.0; a.min(b); a.max(b); -a; a.abs(); if a < b { b } else { -a }; (a == b) as u8 as T;
}

enum Step {
    Cast(Type),
    /// With a constant, or else with the chain's input.
    Apply(&'static Operation, Type, Option<i64>),
}

pub struct Chain {
    input: Type,
    steps: Vec<Step>,
}

impl Chain {
    pub fn generate(seed: u64) -> Self {
        const EDGES: [i64; 18] =
            [0, 0, 1, -1, 2, 3, 7, 8, 15, 16, 100, 127, 128, -128, 255, 256, 32767, -32768];
        let mut random = Rng::with_seed(seed);
        let input = Type::ALL[random.usize(..4)];
        let (mut ty, mut constant, mut steps) = (input, 0, Vec::new());
        for _ in 0..random.usize(2..=4) {
            if random.u8(..10) < 3 {
                // Half of the casts stay narrow.
                let choices = if random.bool() { 4 } else { Type::ALL.len() };
                ty = Type::ALL[random.usize(..choices)];
                steps.push(Step::Cast(ty));
                continue;
            }
            // A constant often comes again, as when a maximum is compared with its own bound.
            constant = match random.u8(..10) {
                0..3 => constant,
                3..9 => EDGES[random.usize(..EDGES.len())],
                _ => random.i16(..).into(),
            };
            let operations =
                if matches!(ty, Type::F32 | Type::F64) { ON_FLOATS } else { ON_INTEGERS };
            steps.push(Step::Apply(
                &operations[random.usize(..operations.len())],
                ty,
                (random.u8(..5) > 0).then_some(constant),
            ));
        }
        // The end of a chain is an integer, which hides the sign of a zero.
        if matches!(ty, Type::F32 | Type::F64) {
            steps.push(Step::Cast(Type::ALL[random.usize(..8)]));
        }
        Self { input, steps }
    }

    /// A block that gives a `u32`, from `x`.
    pub fn source(&self) -> String {
        let step = |step: &Step| match *step {
            Step::Cast(ty) => format!("let a = a as {}; ", ty.name()),
            Step::Apply(operation, ty, constant) => {
                let b = constant.map_or("x".into(), |constant| format!("{constant}i64"));
                format!(
                    "let a = {{ type T = {}; let b = {b} as T; {} }}; ",
                    ty.name(),
                    operation.source.replace('\n', " ")
                )
            }
        };
        let (steps, fold) =
            (self.steps.iter().map(step).collect::<String>(), "(a as u64 ^ a as u64 >> 33) as u32");
        format!(
            "{{ let a: {} = x; {steps}{} }}",
            self.input.name(),
            if self.is_wide() { fold } else { "a as u32" }
        )
    }

    /// What it gives when its input is the low bits of `index`.
    pub fn apply(&self, index: usize) -> u32 {
        let x = Number::U64(index as u64).cast(self.input);
        let last = self.steps.iter().fold(x, |a, step| match *step {
            Step::Cast(ty) => a.cast(ty),
            Step::Apply(operation, ty, constant) => {
                (operation.apply)(a, constant.map_or(x, Number::I64).cast(ty))
            }
        });
        let Number::U64(bits) = last.cast(Type::U64) else { unreachable!("it was just cast") };
        (if self.is_wide() { bits ^ bits >> 33 } else { bits }) as u32
    }

    /// How many inputs it has.
    pub fn period(&self) -> usize {
        if matches!(self.input, Type::U8 | Type::I8) { 1 << 8 } else { INPUTS }
    }

    fn is_wide(&self) -> bool {
        let (Step::Cast(ty) | Step::Apply(_, ty, _)) = self.steps[self.steps.len() - 1];
        matches!(ty, Type::U64 | Type::I64)
    }
}

/// The kernel `chains_FIRST`. Its inputs count up from 0, in bytes and in halves of words.
pub fn kernel(first: u64) -> String {
    let statement = |offset: u64| {
        let chain = Chain::generate(first + offset);
        let (ty, from) =
            (chain.input.name(), if chain.period() == INPUTS { "halves" } else { "bytes" });
        format!(
            "    let x = {from}[(i + {offset}) % {INPUTS}] as {ty};\n    out[{offset}][i].set({});\n",
            chain.source()
        )
    };
    format!(
        "#[cuda_std::kernel]\npub fn chains_{first}(bytes: &[u8; {INPUTS}], halves: &[u16; {INPUTS}], out: &[[core::cell::Cell<u32>; {INPUTS}]; {IN_A_KERNEL}]) {{\n    \
         let i = cuda_std::thread::index_1d() as usize % {INPUTS};\n{}}}\n",
        (0..IN_A_KERNEL).map(statement).collect::<String>()
    )
}
