use super::{
    Printer, list,
    types::{braces, space_of},
};
use crate::llvm::{Opcode, TypeKind, Value, ValueKind};

impl Printer {
    pub(super) fn constant(&self, value: Value) -> String {
        let members =
            || list(value.members().into_iter().map(|member| self.typed_constant(member)));
        match value.kind() {
            ValueKind::Function | ValueKind::Variable => constant_cast(
                format!("@{}", self.names[&value]),
                &self.own_pointer_type(value),
                &self.ty(value.ty()),
            ),
            ValueKind::Undef | ValueKind::Poison => "undef".into(),
            ValueKind::Null => "null".into(),
            ValueKind::Zero => "zeroinitializer".into(),
            ValueKind::Int | ValueKind::Float if !value.ty().is_vector() => number(value),
            ValueKind::Int | ValueKind::Float | ValueKind::Vector | ValueKind::DataVector => {
                format!("<{}>", members())
            }
            ValueKind::Array | ValueKind::DataArray => format!("[{}]", members()),
            ValueKind::Struct => braces(
                matches!(value.ty().kind(), TypeKind::Struct { packed: true, .. }),
                &members(),
            ),
            ValueKind::Expression => self.expression(value),
            ValueKind::Argument
            | ValueKind::Block
            | ValueKind::InlineAsm
            | ValueKind::Instruction
            | ValueKind::Other => {
                unreachable!("`{value}` is not an allowed constant")
            }
        }
    }

    pub(super) fn typed_constant(&self, value: Value) -> String {
        format!("{} {}", self.ty(value.ty()), self.constant(value))
    }

    fn expression(&self, value: Value) -> String {
        let (opcode, operands) = (value.opcode().expect("an expression"), value.operands());
        let typed =
            |operands: &[Value]| list(operands.iter().map(|&operand| self.typed_constant(operand)));
        match opcode {
            Opcode::Gep => {
                let (element, space) = (self.ty(value.element_type()), space_of(value));
                let (bytes, elements) = (self.ty(value.ty()), self.pointer_to(&element, space));
                let base = constant_cast(self.constant(operands[0]), &bytes, &elements);
                let flags = value.flags().concat();
                let address = format!(
                    "getelementptr {flags} ({element}, {elements} {base}, {})",
                    typed(&operands[1..])
                );
                constant_cast(address, &self.pointer_to(&self.indexed_type(value), space), &bytes)
            }

            _ => format!("{opcode} ({} to {})", typed(&operands), self.ty(value.ty())),
        }
    }
}

fn constant_cast(value: String, from: &str, to: &str) -> String {
    if from == to { value } else { format!("bitcast ({from} {value} to {to})") }
}

fn number(value: Value) -> String {
    if let Some(small) = value.as_i64() {
        return small.to_string();
    }
    let words = value.words();
    match value.ty().kind() {
        TypeKind::Half => format!("0xH{:04X}", words[0]),
        TypeKind::Float => format!("0x{:016X}", as_double_bits(words[0] as u32)),
        TypeKind::Double => format!("0x{:016X}", words[0]),
        _ => format!(
            "u0x{}",
            words.iter().rev().map(|word| format!("{word:016X}")).collect::<String>()
        ),
    }
}

/// LLVM writes an `f32` as the `f64` of the same value. A cast could change a NaN's payload.
fn as_double_bits(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
}

#[cfg(test)]
mod tests {
    use super::as_double_bits;

    #[test]
    fn floats_keep_their_bits() {
        assert_eq!(as_double_bits(1.5f32.to_bits()), 1.5f64.to_bits());
        assert_eq!(as_double_bits(0x8000_0000), 1 << 63);
        assert_eq!(as_double_bits(1), 2f64.powi(-149).to_bits());
        assert_eq!(as_double_bits(0xff80_0001), 0xfff0_0000_2000_0000);
    }
}
