//! Inline PTX that also compiles for the host, where it panics.

/// An expression that has no meaning on the host.
macro_rules! on_gpu {
    ($body:expr) => {{
        #[cfg(target_os = "cuda")]
        {
            $body
        }
        #[cfg(not(target_os = "cuda"))]
        $crate::ptx::no_gpu()
    }};
}

#[cfg(target_os = "cuda")]
macro_rules! asm {
    ($($arguments:tt)*) => { core::arch::asm!($($arguments)*) };
}

#[cfg(not(target_os = "cuda"))]
macro_rules! asm {
    ($($arguments:tt)*) => {
        $crate::ptx::no_asm()
    };
}

/// An instruction that only computes its outputs from its inputs.
macro_rules! pure {
    ($($arguments:tt)*) => {
        // SAFETY: it touches nothing but its operands.
        unsafe { asm!($($arguments)*, options(pure, nomem, nostack)) }
    };
}

/// A 32-bit special register that stays the same while a thread runs.
macro_rules! special_register {
    ($name:expr) => {{
        let value: u32;
        pure!(concat!("mov.u32 {}, %", $name, ";"), out(reg32) value);
        value
    }};
}

#[cfg(not(target_os = "cuda"))]
#[track_caller]
pub fn no_gpu() -> ! {
    panic!("this function only runs inside a kernel, on a GPU")
}

/// # Safety
/// None. It is `unsafe` as `asm!` is, so that the block around it is needed on both sides.
#[cfg(not(target_os = "cuda"))]
#[track_caller]
pub unsafe fn no_asm() -> ! {
    no_gpu()
}

/// The 32-bit address by which instructions name a place in this block's shared memory.
#[inline(always)]
pub fn shared_address<T>(pointer: *const T) -> u32 {
    let address: u64;
    pure!("cvta.to.shared.u64 {}, {};", out(reg64) address, in(reg64) pointer.expose_provenance());
    address as u32
}
