// Sixteen indices are loaded before the first of them is checked.
#[cuda_std::kernel]
pub unsafe fn gather(places: &[u32], values: &[f32], n: usize, out: *mut f32) {
    let mut sum = 0.0;
    for k in 0..n {
        sum += values[places[k] as usize];
    }
    unsafe { out.write(sum) }
}
//@ has: (?:ld\.global\.nc\.[ub]32[^$@]*){16}
//@ has: (?:ld\.global\.nc\.[fb]32[^$@]*){16}
