// Jump threading, in MIR or in LLVM, would give each side of `leader` its own copy of a barrier.
use cuda_std::{kernel, thread};

#[kernel]
pub unsafe fn steps(cell: *mut u32) {
    let leader = thread::thread_idx_x() == 0;
    let step = if leader { Some(7) } else { None };
    thread::sync_threads();
    if let Some(value) = step {
        unsafe { cell.write(value) };
    }
    thread::sync_threads_count(1);
    if leader {
        unsafe { *cell += 1 };
    }
    thread::sync_threads();
}
//@ 2 of: bar\.sync
//@ 1 of: bar\.red
