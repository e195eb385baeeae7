//! Bytes in and out, in the order that standards print them.

use super::Output;

/// Decodes lower-case hexadecimal.
pub const fn hex<const N: usize>(text: &str) -> [u8; N] {
    const fn digit(letter: u8) -> u8 {
        (letter as char).to_digit(16).unwrap() as u8
    }

    let text = text.as_bytes();
    assert!(text.len() == 2 * N);
    let mut bytes = [0; N];
    let mut i = 0;
    while i < N {
        bytes[i] = digit(text[2 * i]) << 4 | digit(text[2 * i + 1]);
        i += 1;
    }
    bytes
}

/// Reports eight bytes to a word, big-endian.
pub fn put_bytes(out: &mut Output, bytes: &[u8]) {
    for chunk in bytes.chunks(8) {
        out.put(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    }
}
