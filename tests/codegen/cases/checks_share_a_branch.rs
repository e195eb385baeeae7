#[cuda_std::kernel]
pub unsafe fn cross(a: &[u32], i: usize, width: usize, out: *mut u32) {
    unsafe { out.write(a[i] ^ a[i - 1] ^ a[i + 1] ^ a[i - width] ^ a[i + width]) }
}
//@ has: (?:ld\.global\.nc[^$@]*){5}
//@ IR 5 of: call void @core_panicking_panic_bounds_check
