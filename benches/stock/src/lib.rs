//! Those kernels that stock rustc can express, which has no shared memory. They take the same arguments as
//! Warpkiln's, with a slice as a pointer and a length. Each needs a thread for every result.

#![no_std]
#![cfg(target_os = "cuda")]
#![feature(abi_ptx, asm_experimental_arch, stdarch_nvptx)]

#[path = "../../kernels/src/sha256/rounds.rs"]
mod rounds;

use core::{arch::nvptx::*, array::from_fn, slice::from_raw_parts};
use ed25519_dalek::{Signature, Verifier, VerifyingKey};

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Vec4([f32; 4]);

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: a kernel may end so at any time.
    unsafe { trap() }
}

/// LTO leaves compiler_builtins out.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, length: usize) -> i32 {
    // SAFETY: both have `length` bytes.
    let difference = |i| unsafe { i32::from(*a.add(i)) - i32::from(*b.add(i)) };
    (0..length).map(difference).find(|&difference| difference != 0).unwrap_or(0)
}

/// Defines an entry whose body gets its slices as slices, and this thread's `x` and `y`.
macro_rules! kernel {
    ($name:ident($($scalar:ident: $ty:ty,)* $([$slice:ident, $length:ident]: $element:ty,)+ ; $($rest:ident: $rest_ty:ty),*) |$x:pat_param, $y:pat_param| $body:block) => {
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name($($scalar: $ty,)* $($slice: *const $element, $length: usize,)+ $($rest: $rest_ty),*) {
            // SAFETY: the runner passes whole buffers, and each thread writes only its own result.
            unsafe {
                $(let $slice = from_raw_parts($slice, $length);)+
                let $x = (_block_idx_x() * _block_dim_x() + _thread_idx_x()) as usize;
                let $y = (_block_idx_y() * _block_dim_y() + _thread_idx_y()) as usize;
                $body
            }
        }
    };
}

kernel!(saxpy(a: f32, [x, x_length]: Vec4,; y: *mut Vec4, n: usize) |i, _| {
    if i < n {
        let (x, old) = (x[i].0, (*y.add(i)).0);
        *y.add(i) = Vec4(from_fn(|k| old[k] + a * x[k]));
    }
});

kernel!(stencil([input, length]: f32,; out: *mut f32, width: usize, height: usize) |x, y| {
    if x > 0 && y > 0 && x < width - 1 && y < height - 1 {
        let i = y * width + x;
        *out.add(i) = 0.2 * (input[i] + input[i - 1] + input[i + 1] + input[i - width] + input[i + width]);
    }
});

kernel!(naive_sgemm([a, a_length]: f32, [b, b_length]: f32,; c: *mut f32, n: usize, height: usize) |x, y| {
    if x < n && y < height {
        *c.add(y * n + x) = (0..n).map(|k| a[y * n + k] * b[k * n + x]).sum();
    }
});

kernel!(nbody([bodies, length]: Vec4,; accelerations: *mut Vec4, n: usize) |i, _| {
    if i < n {
        let (own, mut sum) = (bodies[i].0, [0.0; 4]);
        for &Vec4(other) in bodies {
            let [x, y, z] = from_fn(|axis| other[axis] - own[axis]);
            let inverse: f32;
            core::arch::asm!(
                "rsqrt.approx.ftz.f32 {}, {};", out(reg32) inverse, in(reg32) x * x + y * y + z * z + 0.01,
                options(pure, nomem, nostack),
            );
            let pull = other[3] * inverse * inverse * inverse;
            sum = [sum[0] + x * pull, sum[1] + y * pull, sum[2] + z * pull, 0.0];
        }
        *accelerations.add(i) = Vec4(sum);
    }
});

kernel!(spmv([starts, a]: u32, [columns, b]: u32, [values, c]: f32, [x, d]: f32,; y: *mut f32, rows: usize) |row, _| {
    if row < rows {
        let entries = starts[row] as usize..starts[row + 1] as usize;
        *y.add(row) = entries.map(|k| values[k] * x[columns[k] as usize]).sum();
    }
});

kernel!(sha256([words, total]: u32,; length: usize, digests: *mut [u32; 8], count: usize) |i, _| {
    if i < count {
        let mut state = rounds::INITIAL;
        (0..length / 16).for_each(|block| rounds::compress(&mut state, words, i * length + block * 16));
        *digests.add(i) = state;
    }
});

kernel!(verify([keys, a]: [u8; 32], [signatures, b]: [u8; 64], [text, c]: u8, [bounds, d]: usize,; verdicts: *mut u8, count: usize) |i, _| {
    if i < count {
        let (message, signature) = (&text[bounds[i]..bounds[i + 1]], Signature::from_bytes(&signatures[i]));
        let key = VerifyingKey::from_bytes(&keys[i]);
        *verdicts.add(i) = key.is_ok_and(|key| key.verify(message, &signature).is_ok()).into();
    }
});
