//! Which memory a pointer is into.
//!
//! Rust's pointers are generic addresses, which cover every kind of memory. An instruction for one kind,
//! such as `ld.shared`, takes an address within that kind.

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    /// The GPU's main memory.
    Global,
    /// A block's own.
    Shared,
    /// Read-only, with a cache of its own.
    Constant,
    /// A thread's stack.
    Local,
}

/// Runs the instruction that has the space's name between `$before` and `$after`.
macro_rules! in_space {
    ($space:expr, $before:literal, $after:literal, $($operands:tt)*) => {
        match $space {
            AddressSpace::Global => pure!(concat!($before, "global", $after), $($operands)*),
            AddressSpace::Shared => pure!(concat!($before, "shared", $after), $($operands)*),
            AddressSpace::Constant => pure!(concat!($before, "const", $after), $($operands)*),
            AddressSpace::Local => pure!(concat!($before, "local", $after), $($operands)*),
        }
    };
}

/// Whether the generic `pointer` is into that memory.
///
/// # Safety
/// There are no conditions.
#[inline(always)]
pub unsafe fn is_in_address_space<T>(pointer: *const T, address_space: AddressSpace) -> bool {
    let answer: u32;
    in_space!(
        address_space, "{{ .reg .pred p; isspacep.", " p, {1}; selp.u32 {0}, 1, 0, p; }}",
        out(reg32) answer, in(reg64) pointer.addr()
    );
    answer != 0
}

/// The address within that memory. It is for `asm!`, and Rust must not read or write through it.
///
/// # Safety
/// `pointer` is into that memory.
#[inline(always)]
pub unsafe fn convert_generic_to_specific_address_space<T>(
    pointer: *const T,
    address_space: AddressSpace,
) -> *const T {
    let address: usize;
    in_space!(address_space, "cvta.to.", ".u64 {}, {};", out(reg64) address, in(reg64) pointer.expose_provenance());
    core::ptr::without_provenance(address)
}

/// Undoes [`convert_generic_to_specific_address_space`].
///
/// # Safety
/// `pointer` is an address within that memory.
#[inline(always)]
pub unsafe fn convert_specific_address_space_to_generic<T>(
    pointer: *const T,
    address_space: AddressSpace,
) -> *const T {
    let address: usize;
    in_space!(address_space, "cvta.", ".u64 {}, {};", out(reg64) address, in(reg64) pointer.addr());
    core::ptr::with_exposed_provenance(address)
}
