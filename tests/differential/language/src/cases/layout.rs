//! Alignment, packing and size.

use super::{Input, Output, bytes, hash};
use core::{hint::black_box, mem::MaybeUninit};

pub fn over_aligned(x: &Input, out: &mut Output) {
    #[repr(align(256))]
    struct Line(u64);
    #[repr(align(4096))]
    struct Page(u64);
    static LINE: Line = Line(5);
    static OTHER_LINE: Line = Line(6);
    #[inline(never)]
    fn offset<T>(value: &T) -> usize {
        black_box(&raw const *value).addr() % align_of::<T>()
    }
    #[inline(never)]
    fn in_a_callee(word: u64) -> (usize, u64) {
        let line = Line(word);
        (offset(&line), black_box(&line).0)
    }
    let page = Page(x[0]);
    out.put(((offset(&page), black_box(&page).0), in_a_callee(x[1])));
    out.put(((offset(&LINE), offset(&OTHER_LINE)), (black_box(&LINE).0, black_box(&OTHER_LINE).0)));
}

pub fn packed_and_unions(x: &Input, out: &mut Output) {
    #[derive(Clone, Copy)]
    #[repr(C, packed)]
    struct Packed(u8, u64, f32, u128, u16);
    #[derive(Clone, Copy)]
    #[repr(C)]
    union View {
        fields: Packed,
        bytes: [u8; 31],
    }
    let mut views = [View { bytes: bytes(x) }; 3];
    let view = &mut black_box(&mut views)[x[0] as usize % 3];
    unsafe {
        view.fields.1 ^= x[1];
        view.fields.3 = view.fields.3.wrapping_mul(u128::from(view.fields.4) + 1);
        view.fields.2 = f32::from(view.fields.0);
        views.iter().for_each(|view| out.put(hash(&view.bytes)));
    }
}

/// A pointer at any offset, in a static and in a constant that is copied.
pub fn packed_pointers(x: &Input, out: &mut Output) {
    #[derive(Clone, Copy)]
    #[repr(C, packed)]
    struct Entry(u8, &'static u32, fn(u32) -> u32);
    static FIRST: u32 = 11;
    static ENTRIES: [Entry; 3] =
        [Entry(1, &FIRST, u32::reverse_bits), Entry(2, &22, u32::isqrt), Entry(3, &33, |n| !n)];
    let Entry(tag, number, step) = black_box(&ENTRIES)[x[0] as usize % 3];
    out.put((tag, step(*number ^ x[1] as u32)));
}

/// Far more than the default stack, which the driver raises by itself when it can bound the need.
pub fn large_frame(x: &Input, out: &mut Output) {
    #[inline(never)]
    fn inner(seed: u64) -> u64 {
        let mut table = [MaybeUninit::<u64>::uninit(); 600];
        for (cell, index) in table.iter_mut().zip(0..) {
            cell.write(seed.wrapping_mul(index));
        }
        unsafe { black_box(&table)[seed as usize % 600].assume_init() }
    }
    let mut table = bytes::<5000>(x);
    table[inner(x[0]) as usize % 5000] ^= 1;
    out.put((inner(x[1]), hash(black_box(&table))));
}
