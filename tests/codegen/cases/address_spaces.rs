// Each static lands in its space, and is reached with that space's own instructions.
use core::mem::MaybeUninit;
use cuda_std::{address_space, kernel, thread};

#[address_space(shared)]
static mut TILE: [MaybeUninit<u32>; 64] = [MaybeUninit::uninit(); 64];
//@ has: \.shared \.align 4 \.b8 \S*TILE\S*\[256\];
#[address_space(constant)]
#[unsafe(no_mangle)]
static WEIGHTS: [u32; 8] = [1; 8];
//@ has: \.visible \.const \.align 4 \.b8 WEIGHTS\[32\]
#[address_space(global)]
static mut TOTAL: u32 = 5;
//@ has: \.global \.align 4 \.b8 \S*TOTAL

#[kernel]
pub unsafe fn spaces(j: usize) {
    let i = thread::thread_idx_x() as usize;
    unsafe {
        TILE[i] = MaybeUninit::new(WEIGHTS[j]);
        thread::sync_threads();
        TOTAL += TILE[j].assume_init();
    }
}
//@ has: st\.shared
//@ has: ld\.shared
//@ has: ld\.const
//@ lacks: \s(ld|st)\.[ub]32
//@ flags: --trap-only
