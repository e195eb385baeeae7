//! Many small functions, a row each. A row is written twice: with `cuda_std` for the kernel, and another way
//! for the reference that the host works out.

/// `row!(rows, NAME, KERNEL, REFERENCE)` must agree exactly. With `within ERROR` they are floats, and the error is
/// relative above 1 and absolute below.
macro_rules! row {
    ($rows:ident, $name:expr, $kernel:expr, $reference:expr) => {{
        let value = row!(@side $rows, RowBits::row_bits, $kernel, $reference);
        $rows.push($name, None, value)
    }};
    ($rows:ident, $name:expr, $kernel:expr, $reference:expr, within $error:expr) => {{
        let value = row!(@side $rows, f64::from, $kernel, $reference).to_bits();
        $rows.push($name, Some($error), value)
    }};
    (@side $rows:ident, $convert:path, $kernel:expr, $reference:expr) => {{
        #[cfg(target_os = "cuda")]
        let value = $convert(unsafe { $kernel });
        #[cfg(not(target_os = "cuda"))]
        let value = if $rows.is_reference { $convert($reference) } else { $convert(unsafe { $kernel }) };
        value
    }};
}

// The GPU uses only its own half of what these files import and compute.
#[allow(unused)]
mod atomics;
#[allow(unused)]
mod exact;
#[allow(unused)]
mod halves;
#[allow(unused)]
mod maths;

use cuda_std::{Output, kernel};

/// Room for the longest table.
pub type Values = [u64; 1200];
/// Three random words.
pub type Input = [u64; 3];

pub type Table = fn(Input, &mut Rows);

pub struct Rows<'a> {
    values: &'a mut Values,
    count: usize,
    #[cfg(not(target_os = "cuda"))]
    pub is_reference: bool,
    /// Each row's name and the error that it may have.
    #[cfg(not(target_os = "cuda"))]
    pub notes: std::vec::Vec<(&'static str, Option<f64>)>,
}

impl<'a> Rows<'a> {
    pub fn new(values: &'a mut Values) -> Self {
        Self {
            values,
            count: 0,
            #[cfg(not(target_os = "cuda"))]
            is_reference: false,
            #[cfg(not(target_os = "cuda"))]
            notes: std::vec::Vec::new(),
        }
    }

    #[inline(always)]
    fn push(&mut self, _name: &'static str, _error: Option<f64>, value: u64) {
        #[cfg(not(target_os = "cuda"))]
        self.notes.push((_name, _error));
        self.values[self.count] = value;
        self.count += 1;
    }

    /// Device memory for a row to work on: where its own result will go.
    #[inline(always)]
    fn scratch<T>(&mut self) -> *mut T {
        (&raw mut self.values[self.count]).cast()
    }
}

trait RowBits {
    fn row_bits(self) -> u64;
}

macro_rules! row_bits {
    ($($($ty:ty),* => |$x:ident| $bits:expr;)*) => {$($(
        impl RowBits for $ty {
            #[inline(always)]
            fn row_bits(self) -> u64 {
                let $x = self;
                $bits
            }
        }
    )*)*};
}

row_bits! {
    u64, i64 => |x| u64::from_ne_bytes(x.to_ne_bytes());
    u32, i32 => |x| u32::from_ne_bytes(x.to_ne_bytes()).into();
    u16, bool => |x| x.into();
    f32, f64 => |x| if x.is_nan() { u64::MAX } else { x.to_bits() as _ };
}

impl<A: RowBits, B: RowBits> RowBits for (A, B) {
    #[inline(always)]
    fn row_bits(self) -> u64 {
        self.0.row_bits() ^ self.1.row_bits().wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(31)
    }
}

/// A number of few bits, so that it is the same as `f32` and as `f64`.
#[inline(always)]
fn between(word: u64, low: f64, high: f64) -> f64 {
    f64::from((low + (high - low) * f64::from(word as u16) / 65536.0) as f32)
}

macro_rules! tables {
    ($($name:ident = $table:path),*) => {
        pub const TABLES: &[(&str, Table)] = &[$((stringify!($name), $table)),*];

        $(
            #[kernel(max_threads = 128)]
            pub fn $name(inputs: &[Input], mut out: Output<Values>) {
                if let Some((i, values)) = out.own() {
                    $table(inputs[i], &mut Rows::new(values));
                }
            }
        )*
    };
}

tables! {
    libdevice_maths = maths::libdevice,
    float_ext = maths::float_ext,
    fast_maths = maths::fast,
    libdevice_rounding = exact::rounding,
    libdevice_bits = exact::bits,
    half_floats = halves::table,
    atomic_mid = atomics::mid,
    atomic_intrinsics = atomics::intrinsics
}
