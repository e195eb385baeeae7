//! All that names a type of `cust`'s, for the feature of that name. `raw` exports a part of it.

pub mod calls;
mod exports;
pub mod launch;
mod status;
mod tensor_map;
pub mod typed;

use crate::calls::Handle;

/// A type of the pinned `cust` whose one field is the driver's handle.
///
/// # Safety
/// That is so.
unsafe trait Wrapper: Sized {
    fn handle(&self) -> Handle {
        const { assert!(size_of::<Self>() == size_of::<Handle>()) };
        // SAFETY: as the implementor promises.
        unsafe { std::mem::transmute_copy(self) }
    }

    /// # Safety
    /// `H` is a handle of this type's kind, which is live for as long as it is borrowed.
    unsafe fn lend<H>(handle: &H) -> &Self {
        const { assert!(size_of::<Self>() == size_of::<H>()) };
        // SAFETY: as the implementor and the caller promise.
        unsafe { &*std::ptr::from_ref(handle).cast() }
    }
}

// SAFETY: `cust` 0.3.2 defines it so.
unsafe impl Wrapper for cust::stream::Stream {}
// SAFETY: likewise.
unsafe impl Wrapper for cust::module::Module {}
// SAFETY: likewise, with a `PhantomData`.
unsafe impl Wrapper for cust::function::Function<'_> {}
