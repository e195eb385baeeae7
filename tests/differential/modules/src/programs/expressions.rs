//! Expressions have no effects. In a form, `T` is the type of the result.

use super::{
    BUFFER_BYTES, Generator,
    tree::{Node, Type},
};

/// A form, and a letter for each hole's type: `T`, `U`, `n` for `u32` or `?` for `bool`.
type Form = (&'static str, &'static str);

const ANY: &[Form] = &[
    ("(if @ { @ } else { @ })", "?TT"),
    ("[@, @, @][@ as usize % 3]", "TTTn"),
    ("@.then_some(@).unwrap_or(@)", "?TT"),
];

const INTEGER: &[Form] = &[
    ("@.wrapping_add(@)", "TT"),
    ("@.wrapping_sub(@)", "TT"),
    ("@.wrapping_mul(@)", "TT"),
    ("(@ & @)", "TT"),
    ("(@ | @)", "TT"),
    ("(@ ^ @)", "TT"),
    ("(!@)", "T"),
    ("@.wrapping_neg()", "T"),
    ("@.checked_div(@).unwrap_or(7)", "TT"),
    ("@.checked_rem(@).unwrap_or(9)", "TT"),
    ("(@ / 7)", "T"),
    ("(@ % 100)", "T"),
    ("@.rem_euclid(13)", "T"),
    ("@.saturating_add(@)", "TT"),
    ("@.saturating_sub(@)", "TT"),
    ("@.saturating_mul(@)", "TT"),
    ("@.checked_add(@).unwrap_or(@)", "TTT"),
    ("@.checked_mul(@).unwrap_or(@)", "TTT"),
    ("@.wrapping_shl(@)", "Tn"),
    ("@.wrapping_shr(@)", "Tn"),
    ("@.unbounded_shl(@ % 200)", "Tn"),
    ("@.unbounded_shr(@ % 200)", "Tn"),
    ("(@ >> (T::BITS / 2 + 1))", "T"),
    ("(@ << 3)", "T"),
    ("@.rotate_left(@)", "Tn"),
    ("@.rotate_right(@)", "Tn"),
    ("@.swap_bytes()", "T"),
    ("@.reverse_bits()", "T"),
    ("(@.count_ones() as T)", "T"),
    ("(@.leading_zeros() as T)", "T"),
    ("(@.trailing_zeros() as T)", "T"),
    ("@.min(@)", "TT"),
    ("@.max(@)", "TT"),
    ("@.clamp(3, 100)", "T"),
    ("(@.abs_diff(@) as T)", "TT"),
    ("@.midpoint(@)", "TT"),
    ("(@.cmp(&@) as T)", "TT"),
    ("@.wrapping_pow(@ % 5)", "Tn"),
    ("((@ as i128).wrapping_mul(@ as i128).wrapping_shr(T::BITS) as T)", "TT"),
    ("(@ as T)", "U"),
    ("(@ as T)", "U"),
    ("(@ as T)", "U"),
    ("(@ as T)", "U"),
    ("(@ as T)", "?"),
    ("(match @ % 6 { 0 => 5 as T, 1 => T::MAX, 2 | 4 => 0, 3 => 77, _ => T::MIN })", "n"),
];

const SIGNED: &[Form] =
    &[("@.wrapping_abs()", "T"), ("@.signum()", "T"), ("@.saturating_neg()", "T")];

const FLOAT: &[Form] = &[
    ("(@ + @)", "TT"),
    ("(@ - @)", "TT"),
    ("(@ * @)", "TT"),
    ("(@ / @)", "TT"),
    ("(@ % @)", "TT"),
    ("(@ * @ + @)", "TTT"),
    ("GpuFloat::mul_add(@, @, @)", "TTT"),
    ("(-@)", "T"),
    ("@.abs()", "T"),
    ("@.copysign(tame_T(@))", "TT"),
    ("@.signum()", "T"),
    ("GpuFloat::sqrt(@)", "T"),
    ("GpuFloat::floor(@)", "T"),
    ("GpuFloat::ceil(@)", "T"),
    ("GpuFloat::trunc(@)", "T"),
    ("GpuFloat::round(@)", "T"),
    ("GpuFloat::round_ties_even(@)", "T"),
    ("@.clamp(-2.0, 1e9)", "T"),
    // Either zero may come back from these.
    ("(@.min(@) + 0.0)", "TT"),
    ("(@.max(@) + 0.0)", "TT"),
    ("(@ as T)", "U"),
    ("(@ as T)", "U"),
    ("(@ as T)", "U"),
];

const BOOL: &[Form] = &[
    ("(@ < @)", "UU"),
    ("(@ <= @)", "UU"),
    ("(@ == @)", "UU"),
    ("(@ != @)", "UU"),
    ("(@ > @)", "UU"),
    ("(@ >= @)", "UU"),
    ("(@ && @)", "??"),
    ("(@ || @)", "??"),
    ("(@ ^ @)", "??"),
    ("(!@)", "?"),
    ("(@ & 4 == 0)", "n"),
    ("(@ as f32).is_normal()", "U"),
    ("(@ as f64).is_finite()", "U"),
    ("(b[@ as usize % 8..][..5] < b[8..13])", "n"),
    ("b.contains(&(@ as u8))", "n"),
];

pub const U32: Type = Type::Unsigned(32);

impl Generator {
    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> Node {
        if depth == 0 || self.random.u8(..8) == 0 {
            return self.leaf(ty);
        }
        if self.random.u8(..7) == 0 && ty != Type::Bool {
            return self.read_memory(ty, depth - 1);
        }
        let forms = match ty {
            _ if self.random.u8(..10) == 0 => ANY,
            Type::Signed(_) if self.random.u8(..10) == 0 => SIGNED,
            Type::Unsigned(_) | Type::Signed(_) => INTEGER,
            Type::Float(_) => FLOAT,
            Type::Bool => BOOL,
        };
        let (form, holes) = self.pick(forms);
        let other = self.number_type();
        let type_of = |hole| match hole {
            'T' => ty,
            'U' => other,
            'n' => U32,
            _ => Type::Bool,
        };
        let parts = holes.chars().map(|hole| self.expression(type_of(hole), depth - 1)).collect();
        Node::expression(ty, with_type(form, ty), parts)
    }

    /// Mostly one that a variable has.
    pub(super) fn number_type(&mut self) -> Type {
        let ty = match self.random.u8(..4) {
            0 => Type::any(&mut self.random),
            _ => self.variables[self.random.usize(..self.variables.len())],
        };
        if ty == Type::Bool { Type::Unsigned(8) } else { ty }
    }

    fn read_memory(&mut self, ty: Type, depth: u32) -> Node {
        let (index, bytes) = (vec![self.expression(U32, depth)], ty.bits() as usize / 8);
        let places = BUFFER_BYTES - bytes + 1;
        let order = self.pick(&["le", "be"]);
        let form = match (self.random.u8(..4), ty) {
            (0 | 1, _) => convert(&format!("m[@ as usize % {}]", self.length), self.element, ty),
            (2, Type::Unsigned(_) | Type::Signed(_)) => {
                // An integer of 1 to 16 bytes, which the optimiser gives a type of just that width.
                let part = self.random.usize(1..=bytes);
                format!(
                    "{{ let mut t = [0; {bytes}]; t[..{part}].copy_from_slice(&b[@ as usize % {places}..][..{part}]); {ty}::from_{order}_bytes(t) }}"
                )
            }
            (_, Type::Float(_)) => format!(
                "quiet_{ty}({ty}::from_{order}_bytes(*b[@ as usize % {places}..].first_chunk().unwrap()))"
            ),
            _ => format!(
                "{ty}::from_{order}_bytes(*b[@ as usize % {places}..].first_chunk().unwrap())"
            ),
        };
        Node::expression(ty, format!("({form})"), index)
    }

    fn leaf(&mut self, ty: Type) -> Node {
        let mut index = self.random.usize(..self.variables.len());
        if self.random.u8(..4) > 0 {
            let mut onwards =
                (index..index + self.variables.len()).map(|index| index % self.variables.len());
            index = onwards.find(|&index| self.variables[index] == ty).unwrap_or(index);
        }
        let text = match self.random.u8(..10) {
            0 | 1 => self.constant(ty),
            2 if self.loops > 0 => {
                convert(&format!("i{}", self.random.usize(..self.loops)), U32, ty)
            }
            _ => convert(&format!("v{index}"), self.variables[index], ty),
        };
        Node::expression(ty, text, Vec::new())
    }

    fn constant(&mut self, ty: Type) -> String {
        let shift = self.random.u32(..ty.bits());
        match (ty, self.random.u8(..6)) {
            (Type::Bool, _) => self.random.bool().to_string(),
            (Type::Float(_), 0) => format!(
                "{ty}::{}",
                self.pick(&["INFINITY", "NAN", "MAX", "MIN_POSITIVE", "EPSILON"])
            ),
            (Type::Float(_), 1..4) => {
                format!("({}{ty})", self.pick(&["0", "-0", "1", "-1", "0.5", "2", "2.5", "1e10"]))
            }
            (Type::Float(_), _) => {
                format!("({:?}{ty})", (self.random.f32() - 0.5) * 2f32.powi(shift as i32 - 8))
            }
            (_, 0) => format!("{ty}::{}", self.pick(&["MIN", "MAX"])),
            (_, 1) => format!("(1{ty} << {shift})"),
            (_, 2) => format!("({ty}::MAX >> {shift})"),
            (_, 3) => format!("({:#x}u128 as {ty})", self.random.u128(..) >> (128 - ty.bits())),
            _ => format!("({}i8 as {ty})", self.random.i8(-2..9)),
        }
    }
}

fn convert(text: &str, from: Type, to: Type) -> String {
    match (from, to) {
        _ if from == to => text.into(),
        (_, Type::Bool) => format!("({text} > 3{from})"),
        (Type::Bool, _) => format!("({text} as u8 as {to})"),
        _ => format!("({text} as {to})"),
    }
}

fn with_type(form: &str, ty: Type) -> String {
    form.replace("T::", &format!("{ty}::"))
        .replace("as T", &format!("as {ty}"))
        .replace("_T(", &format!("_{ty}("))
}
