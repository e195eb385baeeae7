//! What `#[kernel]` tells the host about a kernel. For `fn add_one` it defines the type `AddOneKernel`,
//! which `warpkiln::Module::kernel` turns into a launcher, and the trait `AddOneMethod`, which gives a module the
//! method `add_one`.

use crate::{executor::Statics, kernel_abi::Bounds};

/// A kernel, or one instance of a generic kernel.
///
/// # Safety
/// Only `#[kernel]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel",
    note = "the type of the kernel `add_one` is `AddOneKernel`",
    note = "a generic kernel has only the instances that `#[kernel(instances(…))]` lists"
)]
pub unsafe trait Kernel: 'static {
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
