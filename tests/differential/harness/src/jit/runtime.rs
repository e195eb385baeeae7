//! What a GPU and libdevice supply: the thread's position, its stack, and the maths.

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use std::{
    cell::Cell,
    ffi::{CStr, c_char},
    sync::LazyLock,
};

thread_local! {
    static BLOCK: Cell<u32> = const { Cell::new(0) };
    static STACK: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

/// Global, so that the JIT finds there the functions that its own code calls.
pub static LIBM: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: the C library's maths has no initialisers to fear.
    unsafe { Library::open(Some("libm.so.6"), RTLD_NOW | RTLD_GLOBAL) }.expect("glibc has libm")
});

/// Call it from the top of a stack of that size.
pub fn start_thread(block: u32, stack_bytes: usize) {
    BLOCK.set(block);
    let top = std::hint::black_box(&raw const block) as u64 + 4096;
    // The stack's last mebibyte is left out, so that no neighbouring mapping is taken for it.
    STACK.set((top - stack_bytes as u64 + (1 << 20), top));
}

/// Counted from the bottom of the stack, so that it fits in 32 bits as a GPU's does.
pub fn stack_pointer() -> u64 {
    let here = 0u8;
    std::hint::black_box(&raw const here) as u64 - STACK.get().0
}

pub fn is_on_stack(address: u64) -> bool {
    let (bottom, top) = STACK.get();
    (bottom..top).contains(&address)
}

/// `None` leaves a name, such as `malloc`, to the C library.
pub fn address_of(name: &str) -> Option<usize> {
    extern "C" fn block() -> u32 {
        BLOCK.get()
    }
    extern "C" fn constant<const N: u32>() -> u32 {
        N
    }
    extern "C" fn needs_a_gpu() {
        panic!("the CPU harness runs one thread at a time, so it has no barriers or warps");
    }
    extern "C" fn assert_fail(message: *const c_char) {
        // SAFETY: the panic handler passes a C string.
        panic!("the kernel panicked: {:?}", unsafe { CStr::from_ptr(message) });
    }
    extern "C" fn powif(x: f32, n: i32) -> f32 {
        x.powi(n)
    }
    extern "C" fn powi(x: f64, n: i32) -> f64 {
        x.powi(n)
    }
    extern "C" fn fminf(a: f32, b: f32) -> f32 {
        if a.is_nan() || b < a || b == a && b.is_sign_negative() { b } else { a }
    }
    extern "C" fn fmin(a: f64, b: f64) -> f64 {
        if a.is_nan() || b < a || b == a && b.is_sign_negative() { b } else { a }
    }
    extern "C" fn fmaxf(a: f32, b: f32) -> f32 {
        -fminf(-a, -b)
    }
    extern "C" fn fmax(a: f64, b: f64) -> f64 {
        -fmin(-a, -b)
    }
    let function = match name.strip_prefix("nvvm.read.ptx.sreg.").unwrap_or(name) {
        "ctaid.x" => block as *const (),
        "tid.x" | "tid.y" | "tid.z" | "ctaid.y" | "ctaid.z" => constant::<0> as _,
        "ntid.x" | "ntid.y" | "ntid.z" | "nctaid.y" | "nctaid.z" => constant::<1> as _,
        "nctaid.x" => constant::<{ i32::MAX as u32 }> as _,
        "__assertfail" => assert_fail as _,
        _ if name.starts_with("nvvm.") => needs_a_gpu as _,
        "__nv_powif" => powif as _,
        "__nv_powi" => powi as _,
        // Unlike C's, PTX's order the two zeros and ignore a signalling NaN.
        "__nv_fminf" => fminf as _,
        "__nv_fmin" => fmin as _,
        "__nv_fmaxf" => fmaxf as _,
        "__nv_fmax" => fmax as _,
        // SAFETY: only the address is taken. libdevice's signatures are C's.
        _ => *unsafe { LIBM.get::<*const ()>(name.strip_prefix("__nv_")?) }.ok()?,
    };
    Some(function as usize)
}
