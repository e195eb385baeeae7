// libnvvm copies assembly unread. Each fault is found, though ptxas itself stops at a syntax error.
#![feature(asm_experimental_arch)]
use core::arch::asm;

unsafe extern "C" {
    safe fn getpid() -> u32;
}

fn warp_sum(mut value: u32) -> u32 {
    unsafe { asm!("redux.sync.add.u32 {0}, {0}, -1;", inout(reg32) value) };
    value
}
//@ error: not valid for sm_75: Feature 'redux' requires .target sm_80 or higher\n +--> .*src/lib.rs:10:14
//@ error: in `faulty` at .*\n +in `warp_sum` at .*\n += help: build for sm_80, .*target_feature = "compute_80"

#[cuda_std::kernel]
pub unsafe fn faulty(out: &mut u32) {
    unsafe {
        asm!("add.u32 {0} {0}", inout(reg32) * out);
        asm!("wgmma.fence.sync.aligned;");
        asm!("frob.u32 {};", in(reg32) 1);
        asm!("mov.u64 {}, nowhere;", out(reg64) _);
    }
    *out = warp_sum(*out) + getpid();
}
//@ error: syntax error\n +--> .*src/lib.rs:19:9
//@ error: 'wgmma.fence' not supported(.|\n)*help: build for sm_90a
//@ error: Not a name of any known instruction: 'frob'\n +--> .*src/lib.rs:21:9
//@ error: Unknown symbol 'nowhere'
//@ error: `getpid` is not defined
