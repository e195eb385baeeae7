// One test covers both loops. The inner one has a constant length, so it is unrolled with a check for each load.
#[cuda_std::kernel]
pub unsafe fn rows(a: &[u32], count: usize, width: usize, out: *mut u32) {
    let mut sum = 0u32;
    for row in 0..count {
        for k in 0..6 {
            sum = sum.rotate_left(3) ^ a[row * width + k];
        }
    }
    unsafe { out.write(sum) }
}
// A block that starts with a `phi`, so that no check comes before its loads, and branches back to itself.
//@ IR has: :\n  %v\d+ = phi[^:]*(?:load i32[^:]*){6}br i1
