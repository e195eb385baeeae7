//! Kernels that hand their parameters back.

use core::num::NonZeroU32;
use cuda_std::kernel;

macro_rules! aligned {
    ($($name:ident $align:literal),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(align($align))]
        pub struct $name(pub u32, pub u8);
    )*};
}
aligned!(Align16 16, Align32 32, Align64 64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Stop,
    Move { x: i16, y: f64 },
}

pub type Mixed =
    (u8, bool, u128, [u16; 3], Align16, i8, Align32, f32, Align64, (u8, u32), f64, i16);

#[kernel]
#[allow(clippy::too_many_arguments)]
pub unsafe fn echo_mixed(
    a: u8,
    b: bool,
    c: u128,
    _nothing: (),
    d: [u16; 3],
    e: Align16,
    f: i8,
    g: Align32,
    h: f32,
    i: Align64,
    (j, k): (u8, u32),
    l: f64,
    m: i16,
    out: *mut Mixed,
) {
    // Unaligned, or compute_100 would use 256-bit stores, and its PTX could not be tried on Hopper.
    unsafe { out.write_unaligned((a, b, c, d, e, f, g, h, i, (j, k), l, m)) };
}

pub type Numbers<'a> = &'a [u32];

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<'a>(pub &'a u32, pub &'a u32);

#[kernel]
pub unsafe fn echo_references<'a>(
    numbers: Numbers<'a>,
    text: &str,
    pair: Pair<'a>,
    out: *mut [u32],
) {
    let values =
        [numbers.iter().sum(), text.chars().count() as u32, pair.0 - pair.1, out.len() as u32];
    unsafe { (*out).copy_from_slice(&values) };
}

#[kernel]
pub fn echo_enums(
    maybe: Option<NonZeroU32>,
    command: Command,
    stored: &[Command],
    out: &mut [f64; 3],
) {
    let value = |command| match command {
        Command::Stop => -1.0,
        Command::Move { x, y } => f64::from(x) + y,
    };
    *out = [
        maybe.map_or(-1.0, |number| number.get().into()),
        value(command),
        stored.iter().copied().map(value).sum(),
    ];
}
