//! Text made from an input.

use super::{Input, bytes};
use core::fmt::{Arguments, Write};

pub type Text = heapless::String<200>;

/// Formats without the heap. What does not fit is left out.
pub fn format(arguments: Arguments) -> Text {
    let mut text = Text::new();
    let _ = text.write_fmt(arguments);
    text
}

/// The text, and a copy with one character replaced, to reach a parser's errors as well.
pub fn intact_and_damaged(text: &str, x: &Input) -> [Text; 2] {
    let position = (x[2] as usize).checked_rem(text.len());
    let replacement = char::from(b' ' + (x[3] % 95) as u8);
    [None, position].map(|position| {
        text.char_indices()
            .map(|(i, c)| if Some(i) == position { replacement } else { c })
            .collect()
    })
}

/// Letters from a small alphabet, so that there are repeats to find.
pub fn letters<const N: usize>(x: &Input) -> [u8; N] {
    bytes(x).map(|byte| b"aabbcde "[usize::from(byte % 8)])
}
