//! A case is one plain function that runs both natively and as a kernel, and must give the same words.

#![no_std]
#![cfg_attr(target_os = "cuda", feature(asm_experimental_arch))]

#[cfg(not(target_os = "cuda"))]
extern crate std;

mod output;

pub use output::{Output, Words};

/// Read from device memory, so that no case is folded away while compiling.
pub type Input = [u64; 4];

/// An input's index, and the number of inputs.
pub type Place = (usize, usize);

#[cfg(not(target_os = "cuda"))]
std::thread_local! {
    /// Whoever runs a case that takes its place natively sets this first.
    pub static PLACE: core::cell::Cell<Place> = const { core::cell::Cell::new((0, 1)) };
}

#[doc(hidden)]
pub fn native_place() -> Place {
    #[cfg(target_os = "cuda")]
    unreachable!("a kernel knows its own");
    #[cfg(not(target_os = "cuda"))]
    PLACE.get()
}

/// The bytes of an input, repeated with a difference to fill any length.
pub fn bytes<const N: usize>(x: &Input) -> [u8; N] {
    core::array::from_fn(|i| (x[i / 8 % 4] >> (i % 8 * 8)) as u8 ^ (i / 32) as u8)
}

/// One word that stands for many bytes.
pub fn hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |hash: u64, &byte| hash.wrapping_mul(257).wrapping_add(byte.into()))
}

/// What [`stop`] unwinds with, natively.
pub struct Stopped;

/// Ends this run of a generated program. To the optimiser it is like a panic, but the output can be compared.
pub fn stop() -> ! {
    #[cfg(target_os = "cuda")]
    // SAFETY: a case has no barriers, and nothing that needs dropping.
    unsafe {
        core::arch::asm!("exit;", options(noreturn))
    }
    #[cfg(not(target_os = "cuda"))]
    std::panic::resume_unwind(std::boxed::Box::new(Stopped))
}

#[derive(Clone, Copy)]
pub struct Case {
    pub kernel: &'static str,
    pub native: fn(&Input, &mut Output),
    pub tolerance: u64,
    pub input_count: usize,
    pub first_words: &'static [u64],
}

impl Case {
    pub const fn new(kernel: &'static str, native: fn(&Input, &mut Output)) -> Self {
        Self { kernel, native, tolerance: 0, input_count: 4096, first_words: &[] }
    }

    /// How far each word may be from the host's. Only for libdevice's functions, where it counts
    /// units in the last place.
    pub const fn within(self, tolerance: u64) -> Self {
        Self { tolerance, ..self }
    }

    /// Fewer inputs, for a case that is slow.
    pub const fn on(self, input_count: usize) -> Self {
        Self { input_count, ..self }
    }

    /// A published answer that every output starts with, so that the host is not the only witness.
    pub const fn gives(self, first_words: &'static [u64]) -> Self {
        Self { first_words, ..self }
    }
}

/// Makes a kernel of each listed function, and lists them all in `ALL`. [`Case`]'s methods may follow
/// a name, and `(place)` says that the function also takes its [`Place`].
#[macro_export]
macro_rules! cases {
    ($($module:ident::$name:ident $(($place:ident))? $(.$option:ident($value:expr))*,)*) => {
        pub const ALL: &[$crate::Case] =
            &[$($crate::Case::new(stringify!($name), |x, out| $module::$name(x, out $(, { let $place = $crate::native_place(); $place })?))$(.$option($value))*,)*];

        $(
            /// # Safety
            /// There is an output for each input.
            #[cuda_std::kernel]
            pub unsafe fn $name(inputs: &[$crate::Input], outputs: *mut $crate::Output) {
                let i = cuda_std::thread::index_1d() as usize;
                if let Some(input) = inputs.get(i) {
                    // SAFETY: `i` is in bounds, and no other thread has it.
                    $module::$name(input, unsafe { &mut *outputs.add(i) } $(, { let $place = (i, inputs.len()); $place })?);
                }
            }
        )*
    };
}
