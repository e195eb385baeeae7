//! The steps of `core::fmt::write`, which the back end strings together for a template that it knows.
//! Each takes and returns whether writing has failed.

use core::{
    fmt::{self, Formatter, FormattingOptions, Write},
    hint::unreachable_unchecked,
    mem::transmute,
    ptr::NonNull,
};
use warpkiln_abi::symbol;

/// The twin of `core::fmt::rt::Argument`, which keeps its fields to itself. The compilers that the
/// back end accepts lay out like types alike, and the tests print through each field.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "`format_args!` makes them")]
enum Argument {
    Placeholder {
        value: NonNull<()>,
        formatter: unsafe fn(NonNull<()>, &mut Formatter) -> fmt::Result,
    },
    Count(u16),
}

/// Likewise for [`FormattingOptions`].
#[allow(dead_code, reason = "`core` reads them")]
struct Options {
    flags: u32,
    width: u16,
    precision: u16,
}

#[unsafe(export_name = symbol!(WRITE_TEXT))]
fn write_text(has_failed: bool, sink: &mut dyn Write, text: &str) -> bool {
    has_failed || sink.write_str(text).is_err()
}

/// # Safety
/// The numbers are one placeholder of the template that `arguments` was made for.
#[unsafe(export_name = symbol!(WRITE_VALUE))]
#[allow(clippy::too_many_arguments)]
unsafe fn write_value(
    has_failed: bool,
    sink: &mut dyn Write,
    arguments: *const Argument,
    index: usize,
    flags: usize,
    width: usize,
    precision: usize,
    indirect: usize,
) -> bool {
    // SAFETY: a template names only arguments that exist, each as the kind that it is, and its flags
    // are those of `FormattingOptions`.
    unsafe {
        let options = Options {
            flags: flags as u32,
            width: if indirect & 1 == 0 { width as u16 } else { (*arguments.add(width)).count() },
            precision: if indirect & 2 == 0 {
                precision as u16
            } else {
                (*arguments.add(precision)).count()
            },
        };
        let Argument::Placeholder { value, formatter } = *arguments.add(index) else {
            unreachable_unchecked()
        };
        let options = transmute::<Options, FormattingOptions>(options);
        has_failed || formatter(value, &mut Formatter::new(sink, options)).is_err()
    }
}

impl Argument {
    #[inline(always)]
    fn count(self) -> u16 {
        if let Self::Count(count) = self { count } else { 0 }
    }
}
