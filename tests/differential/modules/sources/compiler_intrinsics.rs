//! What `core::intrinsics` and other unstable functions give that stable Rust does not.

use core::intrinsics::*;
use differential_case::{Input, Output};

pub fn run(x: &Input, out: &mut Output) {
    let (a, b) = (x[0] as i32 as f32 / 16.0, x[1] as i16 as f64 / 4.0);
    unsafe {
        out.put(((sqrtf32(a), floorf32(a)), (roundf32(a), round_ties_even_f64(b))));
        out.put((fmaf64(b, b, 0.1), (truncf64(b), ceilf64(b))));
        // These may or may not be fused or reordered, which cannot show on small whole numbers.
        let small = f32::from(x[2] as u8);
        out.put((fmuladdf32(small, small, 3.0), (fadd_fast(small, 2.0), small.algebraic_mul(5.0))));
        out.put((float_to_int_unchecked::<f64, i128>(b), exact_div(u128::from(x[0]) * 6, 3)));

        let mut words = *x;
        prefetch_read_data::<_, 3>(words.as_ptr());
        nontemporal_store(&mut words[x[3] as usize % 4], 77);
        volatile_set_memory(words.as_mut_ptr().cast::<u8>(), x[2] as u8, x[3] as usize % 9);
        volatile_copy_memory(words.as_mut_ptr().cast::<u8>().add(3), words.as_ptr().cast(), x[2] as usize % 20);
        out.put((unaligned_volatile_load(words.as_ptr().byte_add(5)), words[3]));
    }
    out.put((a.minimum(f32::from_bits(x[2] as u32)), b.maximum(f64::from_bits(x[3]))));
    out.put(((x[0] as u16).funnel_shl(x[1] as u16, x[2] as u32 % 16), u128::from(x[0]).funnel_shr(x[1].into(), x[2] as u32 % 128)));
    out.put((select_unpredictable(likely(x[0] < x[1]), x[2], x[3]), raw_eq_of(&[x[0], x[1]], &[x[0], x[2]])));
}

fn raw_eq_of(a: &[u64; 2], b: &[u64; 2]) -> bool {
    unsafe { raw_eq(a, b) }
}
