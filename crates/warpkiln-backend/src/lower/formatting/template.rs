//! The byte string that `format_args!` makes of a format string. `core::fmt::Arguments` documents it.

pub enum Piece {
    /// Literal text, by its place in the template.
    Text {
        start: usize,
        length: usize,
    },
    Value(Placeholder),
}

pub struct Placeholder {
    pub argument: u16,
    pub flags: u32,
    pub width: u16,
    pub precision: u16,
    /// Bit 0: `width` is the number of an argument that holds it. Bit 1: likewise `precision`.
    pub indirect: u8,
}

/// Spaces as the fill, and no alignment chosen.
const DEFAULT_FLAGS: u32 = b' ' as u32 | 0b11 << 29;

/// `None` if the bytes are no template.
pub fn parse(template: &[u8]) -> Option<Vec<Piece>> {
    let (mut reader, mut pieces, mut next_argument) = (Reader(template), Vec::new(), 0);
    loop {
        let [tag] = reader.take()?;
        let length = match tag {
            0 => return Some(pieces),
            1..0x80 => usize::from(tag),
            0x80 => u16::from_le_bytes(reader.take()?).into(),
            0x81..0xC0 => return None,
            0xC0.. => {
                let flags =
                    if tag & 1 == 0 { DEFAULT_FLAGS } else { u32::from_le_bytes(reader.take()?) };
                let mut field = |bit: u8, default| {
                    if tag & bit == 0 {
                        Some(default)
                    } else {
                        reader.take().map(u16::from_le_bytes)
                    }
                };
                let (width, precision) = (field(2, 0)?, field(4, 0)?);
                let (argument, indirect) = (field(8, next_argument)?, tag >> 4 & 3);
                next_argument = argument.checked_add(1)?;
                pieces.push(Piece::Value(Placeholder {
                    argument,
                    flags,
                    width,
                    precision,
                    indirect,
                }));
                continue;
            }
        };
        pieces.push(Piece::Text { start: template.len() - reader.0.len(), length });
        reader.0 = reader.0.get(length..)?;
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }
}
