// Only the check at the end of a round keeps the next round's load inside `places`, so that load waits.
#[cuda_std::kernel]
pub unsafe fn gather(places: &[u32], values: &[f32], n: usize, out: *mut f32) {
    let mut sum = 0.0;
    for k in 0..n {
        sum += values[unsafe { *places.get_unchecked(k) } as usize];
        assert!(k ^ 1 < places.len() / 2);
    }
    unsafe { out.write(sum) }
}
//@ has: ld\.global\.nc\.[ub]32
//@ lacks: (?:ld\.global\.nc\.[ub]32[^$@]*){4}
