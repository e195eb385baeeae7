use super::{Printer, escape, list, types::braces};
use crate::{
    llvm::Type,
    nvptx::initializer::{Initializer, Piece},
};

impl Printer {
    pub(super) fn initializer_type(&self, initializer: &Initializer) -> String {
        let types = list(initializer.pieces().iter().map(|piece| self.piece_type(piece)));
        if initializer.addresses.is_empty() {
            types
        } else {
            braces(initializer.is_packed(), &types)
        }
    }

    pub(super) fn initializer_value(&self, initializer: &Initializer) -> String {
        let value = |piece: &Piece| match piece {
            _ if initializer.is_uninitialised => "undef".into(),
            Piece::Bytes(bytes) if bytes.iter().all(|&byte| byte == 0) => "zeroinitializer".into(),
            Piece::Bytes(bytes) => format!("c\"{}\"", escape(bytes)),
            Piece::Address(address) => self.constant(*address),
        };
        if initializer.addresses.is_empty() {
            return value(&Piece::Bytes(&initializer.bytes));
        }
        braces(
            initializer.is_packed(),
            &list(
                initializer
                    .pieces()
                    .iter()
                    .map(|piece| format!("{} {}", self.piece_type(piece), value(piece))),
            ),
        )
    }

    fn piece_type(&self, piece: &Piece) -> String {
        self.ty(match piece {
            Piece::Bytes(bytes) => Type::int(8).array(bytes.len() as u64),
            Piece::Address(address) => address.ty(),
        })
    }
}
