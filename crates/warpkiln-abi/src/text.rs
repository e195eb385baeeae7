/// A message that is put together at compile time, where `format!` does not work.
#[must_use]
pub struct Text {
    bytes: [u8; 1024],
    length: usize,
}

impl Text {
    /// These pieces, one after another.
    pub const fn new(pieces: &[&str]) -> Self {
        Self { bytes: [0; _], length: 0 }.then(pieces)
    }

    /// Appends each piece that there is room for.
    pub const fn then(mut self, mut pieces: &[&str]) -> Self {
        while let [piece, rest @ ..] = pieces {
            let free = self.bytes.split_at_mut(self.length).1;
            if let Some((room, _)) = free.split_at_mut_checked(piece.len()) {
                room.copy_from_slice(piece.as_bytes());
                self.length += piece.len();
            }
            pieces = rest;
        }
        self
    }

    /// Appends a number.
    pub const fn number(self, number: u64) -> Self {
        const DIGITS: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
        let start = if number < 10 { self } else { self.number(number / 10) };
        start.then(&[DIGITS[(number % 10) as usize]])
    }

    /// The message.
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}
