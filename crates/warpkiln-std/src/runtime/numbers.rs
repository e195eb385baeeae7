//! Substitutes for `core`'s formatting of numbers, which the back end uses within a panic's message. It finds
//! them by the trait and the type in their names.

use crate::{
    decimal::{Binary, Style, Workspace},
    ptx::unroll,
};
use core::{
    fmt::{Formatter, Result},
    slice,
};
use warpkiln_abi::symbol;

static mut WORKSPACE: Workspace = Workspace::new();

#[inline(always)]
fn workspace() -> &'static mut Workspace {
    let workspace = &raw mut WORKSPACE;
    // SAFETY: only the one thread that writes the message gets here, and for one number at a time.
    unsafe { &mut *workspace }
}

#[inline(never)]
pub fn integer(mut magnitude: u64) -> &'static str {
    const LONGEST: u32 = 20;
    static mut TEXT: [u8; LONGEST as usize] = [0; _];
    let (text, mut start) = ((&raw mut TEXT).cast::<u8>(), LONGEST);
    // SAFETY: as in `workspace`. No `u64` has more digits, and digits are UTF-8.
    unsafe {
        while magnitude > 0 || start == LONGEST {
            unroll(1);
            start -= 1;
            text.add(start as usize).write(b'0' + (magnitude % 10) as u8);
            magnitude /= 10;
        }
        str::from_utf8_unchecked(slice::from_raw_parts(
            text.add(start as usize),
            (LONGEST - start) as usize,
        ))
    }
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        const _: () = {
            #[unsafe(export_name = symbol!(HELPER, "Display_", stringify!($ty)))]
            fn display(&value: &$ty, f: &mut Formatter) -> Result {
                f.pad_integral(value as i128 >= 0, "", integer(value.abs_diff(0) as u64))
            }
        };
    )*};
}
integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

macro_rules! floats {
    ($($ty:ident)*) => {$(
        const _: () = {
            #[inline(never)]
            fn digits(magnitude: $ty, style: Style) -> &'static str {
                match magnitude {
                    $ty::INFINITY => "inf",
                    _ if magnitude.is_nan() => "NaN",
                    _ => workspace().float(Binary::new(magnitude.to_bits() as _, $ty::MANTISSA_DIGITS, $ty::MIN_EXP), style),
                }
            }

            #[inline(always)]
            fn show(value: $ty, style: Style, f: &mut Formatter) -> Result {
                let style = f.precision().map_or(style, |places| Style::Fixed(places as u16));
                f.pad_integral(value.is_sign_positive() || value.is_nan(), "", digits(value.abs(), style))
            }

            #[unsafe(export_name = symbol!(HELPER, "Display_", stringify!($ty)))]
            fn display(&value: &$ty, f: &mut Formatter) -> Result {
                show(value, Style::Shortest, f)
            }

            #[unsafe(export_name = symbol!(HELPER, "Debug_", stringify!($ty)))]
            fn debug(&value: &$ty, f: &mut Formatter) -> Result {
                let is_moderate = value == 0.0 || (1e-4..1e16).contains(&value.abs());
                show(value, if is_moderate { Style::ShortestWithPoint } else { Style::Scientific }, f)
            }
        };
    )*};
}
floats!(f32 f64);
