// One statement may use what another declares, and may name a static.
#![feature(asm_experimental_arch)]
use core::arch::asm;

#[unsafe(no_mangle)]
static mut EXPORTED: u32 = 0;
static mut PRIVATE: u32 = 7;

#[cuda_std::kernel]
pub unsafe fn uses_names(out: &mut [u32; 2]) {
    unsafe {
        asm!("{{ .reg .u32 kept; ld.global.u32 kept, [EXPORTED];");
        asm!("$again: mov.u32 {}, kept; }}", out(reg32) out[0]);
        asm!("ld.global.u32 {}, [{}];", out(reg32) out[1], sym PRIVATE);
    }
}
//@ has: \$again: mov\.u32 %r\d+, kept;
//@ has: ld\.global\.u32 %r\d+, \[assembly_PRIVATE\$1\];
