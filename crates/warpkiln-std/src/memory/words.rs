//! Any value, as the 32-bit registers that instructions take.

use crate::ptx::unroll;
use core::mem::MaybeUninit;

/// A value's padding is uninitialised, and so may be a part of any of its words.
pub type Word = MaybeUninit<u32>;

/// Replaces each word of `value`.
#[inline(always)]
pub fn map<T>(value: MaybeUninit<T>, mut replace: impl FnMut(Word) -> Word) -> MaybeUninit<T> {
    #[repr(C)]
    struct WholeWords<T>(MaybeUninit<T>, [u32; 0]);

    let mut padded = MaybeUninit::new(WholeWords(value, []));
    for index in 0..size_of::<WholeWords<T>>() / 4 {
        unroll(0);
        // SAFETY: `WholeWords` has this many aligned words, and any bytes are a `Word`.
        let word = unsafe { &mut *padded.as_mut_ptr().cast::<Word>().add(index) };
        *word = replace(*word);
    }
    // SAFETY: it holds only a `MaybeUninit`.
    unsafe { padded.assume_init() }.0
}
