//! What `#[kernel]` tells the host about a kernel. For `fn add_one` it defines the type `AddOneKernel`,
//! which `warpkiln::Module::kernel` turns into a launcher, and the trait `AddOneMethod`, which gives a module the
//! method `add_one`.

use crate::kernel_abi::Bounds;
use core::{
    any::type_name,
    ffi::{CStr, c_char},
};

/// A kernel, or one instance of a generic kernel.
///
/// # Safety
/// Only `#[kernel]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel",
    note = "the type of the kernel `add_one` is `AddOneKernel`",
    note = "a kernel with `#[kernel(instances(…))]` has only those instances"
)]
pub unsafe trait Kernel {
    /// Its name, which is also its entry's in the PTX unless another kernel of the module has it too.
    const NAME: &'static str;
    #[doc(hidden)]
    const KEY: &'static str;
    #[doc(hidden)]
    const PACKAGE: &'static str;
    #[doc(hidden)]
    const FEATURES: &'static [&'static str];
    #[doc(hidden)]
    const STATICS: Statics;
    #[doc(hidden)]
    const BOUNDS: Bounds;
    #[doc(hidden)]
    const IS_SAFE: bool;
    /// Whether it is generic, with no list of instances.
    #[doc(hidden)]
    const IS_MADE_ON_USE: bool;
    /// Its descriptor, its caller and its body.
    #[cfg(target_os = "cuda")]
    #[doc(hidden)]
    const PARTS: &'static [*const (); 3];

    /// The symbol of its [`anchor`]. A crate that calls this gets the kernel compiled for the GPU.
    #[doc(hidden)]
    fn anchor() -> Symbol;
}

/// A kernel that is not an `unsafe fn`.
///
/// # Safety
/// Only `#[kernel]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is an `unsafe fn`",
    note = "meet its conditions, and call `launch_unsafe`"
)]
pub unsafe trait SafeKernel: Kernel {}

/// Says that a kernel's parameters are those of the function pointer `F`. An associated type would not do,
/// since a public kernel may take a private type.
///
/// # Safety
/// Only `#[kernel]` implements it.
pub unsafe trait Signature<F>: Kernel {
    /// The kernel as compiled for the host.
    ///
    /// # Safety
    /// Whoever calls the result meets the kernel's conditions.
    unsafe fn on_host() -> F;
}

/// What has kernels as its methods: a `warpkiln::Module`, alone or with a launch's shape.
pub trait Host {
    /// Of a launch.
    type Result;
}

/// Says that a [`Host`] can launch the kernel `K` with the tuple `A`. `F` and `P` follow from `K`.
pub trait Launches<K, F, P, A>: Host {
    /// Starts the kernel.
    ///
    /// # Safety
    /// The kernel's own conditions hold, if it is an `unsafe fn`.
    unsafe fn start(&self, arguments: A) -> Self::Result;
}

/// Which statics are a kernel's.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Statics {
    /// Those with these paths, which the build for the GPU found.
    Listed(&'static [&'static str]),
    /// All in the library that has this module, but for those of its tests.
    OfCrate(&'static str),
    /// Those with one of these names, in the program that has this module.
    Named(&'static str, &'static [&'static str]),
}

/// A closure among the parameters in a [`Signature`].
#[doc(hidden)]
#[repr(transparent)]
pub struct Closure<F>(pub F);

/// The argument for one. It is apart from other arguments, so that rustc infers the closure's parameters.
#[doc(hidden)]
pub struct ClosureArgument<F>(*const F);

impl<F> ClosureArgument<F> {
    /// # Safety
    /// The closure outlives the result.
    pub unsafe fn new(closure: &F) -> Self {
        Self(closure)
    }

    pub fn address(&self) -> *const F {
        self.0
    }
}

/// It is never called; see [`warpkiln_abi::instance`]. Its result differs for each kernel, or LLVM would merge the anchors.
#[doc(hidden)]
pub fn anchor<K: Kernel, Signature>() -> (&'static str, impl Sized) {
    let _ = core::marker::PhantomData::<Signature>;
    (
        type_name::<K>(),
        on_gpu!({
        unsafe extern "C" {
            #[link_name = warpkiln_abi::symbol!(INSTANCE)]
            safe fn instance(parts: &[*const (); 3]);
        }
        instance(K::PARTS)
    }, else typeid::of::<K>()),
    )
}

/// A C string that lasts. Its address is enough to recognise it again.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Symbol(*const c_char);

impl Symbol {
    pub fn address(self) -> usize {
        self.0.addr()
    }

    pub fn text(self) -> &'static CStr {
        // SAFETY: only `symbol_of_anchor` makes one.
        unsafe { CStr::from_ptr(self.0) }
    }
}

/// A type's name cannot tell one function's closures apart, and its `TypeId` is unknown to the builder. The assembler
/// writes the symbol out as text, so a stripped program has it too.
#[doc(hidden)]
#[inline]
pub fn symbol_of_anchor<K: Kernel, Signature>() -> Symbol {
    #[allow(unused_macros)]
    macro_rules! with {
        ($($load:literal),*) => {{
            let text;
            // SAFETY: it only takes the address of a C string, which is in the program's read-only data.
            unsafe {
                core::arch::asm!(
                    ".pushsection .rodata.warpkiln_anchors, \"a\"", "2: .asciz \"{anchor}\"", ".popsection", $($load,)*
                    anchor = sym anchor::<K, Signature>, text = out(reg) text, options(pure, nomem, nostack, preserves_flags),
                );
                Symbol(text)
            }
        }};
    }
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    let symbol = with!("lea {text}, [rip + 2b]");
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    let symbol = with!("adrp {text}, 2b", "add {text}, {text}, :lo12:2b");
    #[cfg(any(miri, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
    let symbol = {
        core::hint::black_box(anchor::<K, Signature> as *const ());
        Symbol(c"".as_ptr())
    };
    symbol
}
