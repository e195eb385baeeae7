//! The attributes of Warpkiln's device library. Use them through `cuda_std`.

mod address_space;
mod kernel;

use proc_macro::TokenStream;

/// Makes a function a kernel: an entry of the PTX module, with the function's name.
///
/// | Parameter type | What the host passes |
/// |---|---|
/// | Number, `bool`, `char` | the value |
/// | `&[T]`, `&str`, raw slice pointer | two arguments: a device pointer and a `usize` length |
/// | Other reference or pointer | a device pointer |
/// | Struct, enum, tuple, array, 128-bit integer | the value, as one aligned byte array |
/// | Zero-sized type | nothing |
///
/// Every thread gets the same arguments, so `&mut [T]` and types that need dropping are refused.
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    report(kernel::expand(arguments.into(), item.clone().into()), item)
}

/// Places a static in `global`, `shared` or `constant` memory.
///
/// A shared static has one copy for each block and no initial value, so it must be a `static mut`
/// (or hold an `UnsafeCell`) initialised with `MaybeUninit::uninit()`. With `#[unsafe(no_mangle)]`,
/// the host can find a global or constant static by name.
#[proc_macro_attribute]
pub fn address_space(arguments: TokenStream, item: TokenStream) -> TokenStream {
    report(address_space::expand(arguments.into(), item.clone().into()), item)
}

/// Keeps the item beside an error, so that its uses do not add errors of their own.
fn report(expansion: syn::Result<proc_macro2::TokenStream>, mut item: TokenStream) -> TokenStream {
    match expansion {
        Ok(tokens) => tokens.into(),
        Err(error) => {
            item.extend(TokenStream::from(error.into_compile_error()));
            item
        }
    }
}
