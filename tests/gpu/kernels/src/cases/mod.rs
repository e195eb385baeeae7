//! Plain functions that run both natively and as kernels, and must give the same words.

mod atomics;
mod floats;
mod integers;
mod language;

use cuda_std::{kernel, thread};

/// Read from device memory, so that no case is folded away while compiling.
pub type Input = [u64; 4];

/// What one run of a case computed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Output {
    pub length: usize,
    pub words: [u64; 255],
}

impl Output {
    pub const EMPTY: Self = Self { length: 0, words: [0; _] };

    fn put(&mut self, value: impl Words) {
        value.write(self);
    }
}

trait Words {
    fn write(self, out: &mut Output);
}

macro_rules! words {
    ($($ty:ty),* => |$value:ident, $out:ident| $body:expr) => {$(
        impl Words for $ty {
            fn write(self, $out: &mut Output) {
                let $value = self;
                $body
            }
        }
    )*};
}

words!(u64 => |word, out| {
    out.words[out.length] = word;
    out.length += 1;
});
words!(bool, char, u8, u16, u32, usize, i8, i16, i32, i64, core::cmp::Ordering => |value, out| out.put(value as u64));
words!(u128, i128 => |value, out| out.put((value as u64, (value >> 64) as u64)));
// Rust does not say which NaN arithmetic gives.
words!(f32, f64 => |value, out| out.put(if value.is_nan() { !0 } else { value.to_bits() }));

impl<T: Words + Default> Words for Option<T> {
    fn write(self, out: &mut Output) {
        out.put((self.is_some(), self.unwrap_or_default()));
    }
}

impl<A: Words, B: Words> Words for (A, B) {
    fn write(self, out: &mut Output) {
        out.put(self.0);
        out.put(self.1);
    }
}

pub struct Case {
    pub kernel: &'static str,
    pub native: fn(&Input, &mut Output),
    /// How far each word may be from the host's. Above 0 only for libdevice's functions, where it
    /// counts units in the last place.
    pub tolerance: u64,
}

macro_rules! cases {
    ($($module:ident::$name:ident $(within $tolerance:literal)?,)*) => {
        pub const ALL: &[Case] = &[$(Case { kernel: stringify!($name), native: $module::$name, tolerance: 0 $(+ $tolerance)? },)*];

        $(
            #[kernel]
            pub unsafe fn $name(inputs: &[Input], outputs: *mut Output) {
                let i = thread::index_1d() as usize;
                $module::$name(&inputs[i], unsafe { &mut *outputs.add(i) });
            }
        )*
    };
}

cases! {
    integers::unsigned_8, integers::unsigned_16, integers::unsigned_32, integers::unsigned_64, integers::unsigned_128,
    integers::signed_8, integers::signed_16, integers::signed_32, integers::signed_64, integers::signed_128,
    integers::widening_and_constant_division,
    floats::exact_f32, floats::exact_f64, floats::casts_f32, floats::casts_f64,
    // The CUDA programming guide's largest bound among these is 4, and the host's is 2.
    floats::libdevice_f32 within 6, floats::libdevice_f64 within 6, floats::libm_crate within 6,
    language::values_of_every_size, language::enums_and_matches, language::trait_objects_and_function_pointers,
    language::recursion, language::statics, language::copies_and_comparisons, language::volatile_and_black_box,
    language::sorting_and_iterators, language::formatting, language::heap,
    atomics::atomic_8, atomics::atomic_16, atomics::atomic_32, atomics::atomic_64,
}
