#[cuda_std::kernel]
pub unsafe fn limbs(a: &[u64; 3], b: &[u64; 3], out: *mut u128) {
    let product = |i: usize| u128::from(a[i]) * u128::from(b[2 - i]);
    unsafe { out.write(product(0) + product(1) + product(2)) }
}
//@ 3 of: madc\.hi\.u32
//@ lacks: mul\.hi

#[cuda_std::kernel]
pub unsafe fn swapped(word: u32, long: u64, out: *mut (u32, u64)) {
    unsafe { out.write((word.swap_bytes(), long.swap_bytes())) }
}
//@ 3 of: prmt\.b32
