// From compute_100, libnvvm may inline only the functions that keep nothing on the stack.
use core::hint::black_box;

// Cold, long and called twice, so that the choice is left to libnvvm.
#[cold]
fn with_table(at: usize) -> u32 {
    let table: [u32; 32] = core::array::from_fn(|i| black_box(at + i) as u32);
    black_box(table)[at % 32]
}

#[cuda_std::kernel]
pub unsafe fn look_up(at: usize, out: *mut u32) {
    unsafe { out.write(with_table(at) + with_table(at / 3)) }
}
//@ sm_120 IR has: define .*with_table.* noinline
//@ sm_75 IR has: define .*with_table
//@ sm_75 IR lacks: define .*with_table.* noinline
