//! A static's initial value as bytes and addresses.
//!
//! PTX knows nothing else, and flattening here spares libnvvm every type that rustc or the
//! optimiser may have given it.

use crate::llvm::{Module, Opcode, Space, Value, ValueKind};

const POINTER_BYTES: usize = 8;

pub struct Initializer {
    pub align: u32,
    pub bytes: Vec<u8>,
    /// By increasing offset.
    pub addresses: Vec<(usize, Value)>,
    pub is_uninitialised: bool,
}

pub enum Piece<'a> {
    Bytes(&'a [u8]),
    Address(Value),
}

impl Initializer {
    /// Fails with what the variable holds that PTX cannot.
    pub fn of(module: &Module, variable: Value) -> Result<Self, &'static str> {
        let initializer = variable.initializer().ok_or("no value")?;
        // PTX has no empty arrays.
        let size = module.size_of(variable.value_type()).max(1) as usize;
        let mut flat = Self {
            align: module.alignment_of(variable),
            bytes: vec![0; size],
            addresses: Vec::new(),
            is_uninitialised: variable.ty().space() == Some(Space::Shared),
        };
        flat.write(module, initializer, 0)?;
        if !flat.addresses.is_empty() {
            // libnvvm then writes the whole static as 64-bit words.
            flat.bytes.resize(size.next_multiple_of(POINTER_BYTES), 0);
            flat.align = flat.align.max(POINTER_BYTES as u32);
        }
        Ok(flat)
    }

    fn write(&mut self, module: &Module, value: Value, offset: usize) -> Result<(), &'static str> {
        let mut copy = |bytes: &[u8]| self.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
        if let Some(bytes) = value.as_bytes() {
            copy(&bytes);
            return Ok(());
        }
        match value.kind() {
            ValueKind::Undef | ValueKind::Poison | ValueKind::Zero | ValueKind::Null => {}
            ValueKind::Int | ValueKind::Float if !value.ty().is_vector() => {
                let bytes: Vec<_> = value.words().into_iter().flat_map(u64::to_le_bytes).collect();
                copy(&bytes[..value.ty().bits().div_ceil(8) as usize]);
            }
            ValueKind::Function | ValueKind::Variable | ValueKind::Expression => match value
                .opcode()
            {
                Some(Opcode::IntToPtr | Opcode::PtrToInt) if value.ty().bits() == 64 => {
                    self.write(module, value.operand(0), offset)?
                }
                _ if !value.base_object().is_global() => return Err("arithmetic on an address"),

                _ => self.addresses.push((offset, value)),
            },
            ValueKind::Other => return Err("an unknown kind of constant"),
            _ => {
                for (member, index) in value.members().into_iter().zip(0..) {
                    self.write(
                        module,
                        member,
                        offset + module.offset_of(value.ty(), index) as usize,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// libnvvm then writes each address byte by byte.
    pub fn is_packed(&self) -> bool {
        self.addresses.iter().any(|(offset, _)| !offset.is_multiple_of(POINTER_BYTES))
    }

    pub fn pieces(&self) -> Vec<Piece<'_>> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for &(offset, address) in &self.addresses {
            pieces.extend([Piece::Bytes(&self.bytes[start..offset]), Piece::Address(address)]);
            start = offset + POINTER_BYTES;
        }
        pieces.push(Piece::Bytes(&self.bytes[start..]));
        pieces.retain(|piece| !matches!(piece, Piece::Bytes([])));
        pieces
    }
}
