// The block votes on which copy to run, so that all its threads meet at the same barriers.
use cuda_std::{kernel, thread};

#[kernel]
pub unsafe fn in_step(a: &[u32], rows: usize, out: *mut u32) {
    for row in 0..rows {
        unsafe { out.write_volatile(a[row * 256 + thread::thread_idx_x() as usize]) };
        thread::sync_threads();
    }
}

// Here a thread may enter the loop and meet no barrier, so there can be no vote and no copy.
#[kernel]
pub unsafe fn now_and_then(a: &[u32], rows: usize, out: *mut u32) {
    for row in 0..rows {
        let value = a[row * 256 + thread::thread_idx_x() as usize];
        unsafe { out.write_volatile(value) };
        if value == 7 {
            thread::sync_threads();
        }
    }
}
//@ 1 of: bar\.red\.and
//@ IR 2 of: call void @llvm\.nvvm\.barrier0
//@ IR 1 of: barrier\.sync 0
// The counts are for one body.
//@ flags: --disable-pass fast-path
