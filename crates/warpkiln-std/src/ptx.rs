//! Inline PTX that also compiles for the host, where it panics.

/// An expression for the GPU, and after `else` one for the CPU executor. With none, the host panics.
macro_rules! on_gpu {
    ($body:expr) => {
        on_gpu!($body, else $crate::ptx::no_gpu(this_function!()))
    };
    ($body:expr, else $on_cpu:expr) => {{
        #[cfg(target_os = "cuda")]
        {
            $body
        }
        #[cfg(not(target_os = "cuda"))]
        {
            $on_cpu
        }
    }};
}

#[cfg(not(target_os = "cuda"))]
macro_rules! this_function {
    () => {
        core::any::type_name_of_val(&|| ()).trim_end_matches("::{{closure}}")
    };
}

#[cfg(target_os = "cuda")]
macro_rules! asm {
    ($($arguments:tt)*) => { core::arch::asm!($($arguments)*) };
}

#[cfg(not(target_os = "cuda"))]
macro_rules! asm {
    ($($arguments:tt)*) => {
        $crate::ptx::no_asm(this_function!())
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
    ($name:expr) => {
        on_gpu!({
            let value: u32;
            pure!(concat!("mov.u32 {}, %", $name, ";"), out(reg32) value);
            value
        }, else $crate::ptx::register($name))
    };
}

/// Likewise for those that the optimiser knows the ranges of.
macro_rules! known_register {
    ($name:literal) => {
        on_gpu!({
            unsafe extern "C" {
                #[link_name = concat!("llvm.nvvm.read.ptx.sreg.", $name)]
                safe fn read() -> u32;
            }
            read()
        }, else $crate::ptx::register($name))
    };
}

#[cfg(not(target_os = "cuda"))]
#[track_caller]
pub fn register(name: &str) -> u32 {
    let Some(value) = crate::executor::current().register(name) else { no_gpu(name) };
    value
}

#[cfg(not(target_os = "cuda"))]
#[track_caller]
pub fn no_gpu(what: &str) -> ! {
    panic!(
        "`{what}` needs a GPU's own hardware, and cannot run on the CPU; run this kernel on a GPU"
    )
}

/// # Safety
/// None. It is `unsafe` as `asm!` is, so that the block around it is needed on both sides.
#[cfg(not(target_os = "cuda"))]
#[track_caller]
pub unsafe fn no_asm(what: &str) -> ! {
    no_gpu(what)
}

/// The 32-bit address by which instructions name a place in this block's shared memory.
#[inline(always)]
pub fn shared_address<T>(pointer: *const T) -> u32 {
    #[cfg(not(target_os = "cuda"))]
    no_gpu("cuda_std::{mma, wgmma, cp_async, mbarrier, tma}");
    let address: u64;
    pure!("cvta.to.shared.u64 {}, {};", out(reg64) address, in(reg64) pointer.expose_provenance());
    address as u32
}

/// Marks the loop around it, for the back end.
#[inline(always)]
pub fn unroll(count: u32) {
    #[cfg(target_os = "cuda")]
    {
        unsafe extern "C" {
            #[link_name = warpkiln_abi::symbol!(UNROLL)]
            safe fn mark(count: u32);
        }
        mark(count);
    }
}

/// Gives `general`, or in a kernel's fast path `usual`, which must do as well whenever `holds`. The fast path runs
/// only if all such conditions hold, so they should in nearly every launch.
#[inline(always)]
pub(crate) fn usually(general: u64, usual: u64, holds: bool) -> u64 {
    on_gpu!({
        unsafe extern "C" {
            #[link_name = warpkiln_abi::symbol!(USUALLY)]
            safe fn choose(general: u64, usual: u64, holds: bool) -> u64;
        }
        choose(general, usual, holds)
    }, else if holds { usual } else { general })
}
