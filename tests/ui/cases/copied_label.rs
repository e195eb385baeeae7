// Valid where it stands, until libnvvm unrolls the loop. Only the finished PTX shows the fault.
#![feature(asm_experimental_arch)]
#![allow(named_asm_labels)]

#[cuda_std::kernel]
pub unsafe fn spins(turns: u32, out: *mut u32) {
    for turn in 0..turns {
        unsafe { core::arch::asm!("here: st.u32 [{}], {};", in(reg64) out, in(reg32) turn) };
    }
}
//@ error: would not load:\n.*'here'.*, in `here: st\.u32
//@ error: put its labels and `\.reg`s inside `\{\{ \}\}`
