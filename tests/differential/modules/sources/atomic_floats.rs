//! Atomic additions in a kernel's own memory, which the back end marks as global.

use cuda_std::atomic::{AtomicF32, AtomicF64, Ordering::Relaxed};
use differential_case::{Input, Output};

#[inline(always)]
pub fn run(x: &Input, out: &mut Output) {
    let (single, double) = ((x[0] % 4096) as f32 + 1.0, (x[1] % 4096) as f64);
    out.words[..2].copy_from_slice(&[2.5f32.to_bits().into(), 0.25f64.to_bits()]);
    out.length = 2;
    let words = out.words.as_mut_ptr();
    // SAFETY: the words are this thread's, and are aligned.
    let before = unsafe {
        (AtomicF32::from_ptr(words.cast()).fetch_add(single, Relaxed), AtomicF64::from_ptr(words.add(1).cast()).fetch_sub(double, Relaxed))
    };
    out.put(before);
}
