//! Loads and stores of 128 bits at once, the widest that a thread has.
//!
//! ```
//! # use cuda_std::{prelude::*, wide::Wide};
//! #[kernel]
//! pub fn negate(x: &[Wide<[f32; 4]>], out: Output<Wide<[f32; 4]>>) {
//!     for (i, out) in out {
//!         out.store(x[i].load().map(|x| -x));
//!     }
//! }
//! ```

use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;

/// A `T` of 16 bytes, such as `[f32; 4]` or `[u8; 16]`, at an address that is a multiple of 16. A device
/// allocation starts at one.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Wide<T>([u32; 4], PhantomData<T>);

// SAFETY: it is four words and nothing else.
unsafe impl<T: Pod> Zeroable for Wide<T> {}
// SAFETY: likewise.
unsafe impl<T: Pod> Pod for Wide<T> {}

impl<T: Pod> Wide<T> {
    /// Wraps a value. A `T` of another size than 16 bytes does not compile.
    #[inline(always)]
    pub fn new(value: T) -> Self {
        Self(bytemuck::must_cast(value), PhantomData)
    }

    /// The value, read with one instruction.
    #[inline(always)]
    pub fn load(&self) -> T {
        #[cfg(target_os = "cuda")]
        {
            let (a, b, c, d): (u32, u32, u32, u32);
            // SAFETY: it reads these 16 aligned bytes.
            unsafe {
                asm!(
                    "ld.v4.b32 {{ {}, {}, {}, {} }}, [{}];",
                    out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg64) self,
                    options(pure, readonly, nostack),
                );
            }
            bytemuck::must_cast([a, b, c, d])
        }
        #[cfg(not(target_os = "cuda"))]
        bytemuck::must_cast(self.0)
    }

    /// Replaces the value with one instruction.
    #[inline(always)]
    pub fn store(&mut self, value: T) {
        let words: [u32; 4] = bytemuck::must_cast(value);
        #[cfg(target_os = "cuda")]
        // SAFETY: it writes these 16 aligned bytes.
        unsafe {
            asm!(
                "st.v4.b32 [{}], {{ {}, {}, {}, {} }};",
                in(reg64) self, in(reg32) words[0], in(reg32) words[1], in(reg32) words[2], in(reg32) words[3],
                options(nostack),
            );
        }
        #[cfg(not(target_os = "cuda"))]
        {
            self.0 = words;
        }
    }
}

/// The middle part that [`split`] gives.
pub type Groups<T, const N: usize> = [Wide<[T; N]>];

/// Cuts a slice that starts anywhere into what comes before the first aligned address, groups of `N`
/// elements that fill 16 bytes, and the rest.
#[inline(always)]
pub fn split<T: Pod, const N: usize>(values: &[T]) -> (&[T], &Groups<T, N>, &[T]) {
    const { assert!(size_of::<[T; N]>() == 16, "`N` elements must fill 16 bytes") };
    bytemuck::pod_align_to(values)
}
