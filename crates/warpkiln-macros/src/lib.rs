//! The attributes of Warpkiln's device library. Use them through `cuda_std`.

mod address_space;
mod arguments;
mod compile;
mod device_data;
mod entry;
mod function;
mod generics;
mod identity;
mod kernel;
mod library_path;
mod method;
mod rustc;
mod unroll;
mod wgmma;

use proc_macro::TokenStream;

/// Makes a function a kernel: an entry of the PTX module, with the function's name. If two kernels of a module
/// share a name, each gets its whole path, as `images__blur__init`.
///
/// | Parameter type | What the host passes |
/// |---|---|
/// | Number, `bool`, `char` | the value |
/// | `&[T]`, `&str`, raw slice pointer | two arguments: a device pointer and a `usize` length |
/// | `Output<T>`, `OutputChunks<T, N>` | the same two |
/// | `Output2d<T>` | three: a device pointer, then the width and the height as `usize` |
/// | `GridConstant<T>` | the `T` |
/// | Other reference or pointer | a device pointer |
/// | Struct, enum, tuple, array, 128-bit integer | the value, as one aligned byte array |
/// | Zero-sized type | nothing |
///
/// Every thread gets the same arguments, so `&mut [T]` and types that need dropping are refused.
///
/// Its arguments are optional, and their values are constant expressions. The driver refuses a launch
/// that does not fit them.
///
/// | Argument | Meaning |
/// |---|---|
/// | `max_threads = 256` | A block has at most this many threads, so each may get more registers |
/// | `block = 128`, `block = (16, 16)` | A block has exactly this shape |
/// | `min_blocks = 4` | With either of those: use so few registers that this many blocks fit on a multiprocessor |
/// | `max_registers = 32` | A thread has at most this many registers |
/// | `cluster = 2`, `cluster = (2, 2)` | Blocks run in clusters of this shape. It needs sm_90 |
/// | `fma` | `a * b + c` may be fused, and so rounded once, unlike on the host |
/// | `instances(add_f32<f32, 4>, add_u8<u8, 16>)` | For a generic kernel that is launched by name: each entry's name and generic arguments |
///
/// A generic kernel with no `instances` is compiled where it is launched. A parameter whose type has an `Fn` bound
/// takes a closure.
///
/// For the host it also defines a type, `AddOneKernel` for `add_one`, from which `warpkiln::Module::kernel`
/// makes a launcher. A generic kernel's has the same parameters.
///
/// Loops in the function may have the attribute that [`macro@device`] describes.
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    report(kernel::expand(arguments.into(), item.clone().into()), item)
}

/// Places a static in `global`, `shared`, `constant` or `local` memory.
///
/// A shared static has one copy for each block and no initial value, so it must be a `static mut`
/// (or hold an `UnsafeCell`) initialised with `MaybeUninit::uninit()`. With `#[unsafe(no_mangle)]`,
/// the host can find a global or constant static by name. Each thread has its own copy of a local
/// static, which starts with the static's value.
#[proc_macro_attribute]
pub fn address_space(arguments: TokenStream, item: TokenStream) -> TokenStream {
    report(address_space::expand(arguments.into(), item.clone().into()), item)
}

/// Places a `static` of the type `Constant<T>` in constant memory, where the host can set it.
#[proc_macro_attribute]
pub fn constant(arguments: TokenStream, item: TokenStream) -> TokenStream {
    report(address_space::constant(arguments.into(), item.clone().into()), item)
}

/// Lets the loops of a function that is not a kernel have `#[unroll]`.
///
/// `#[unroll]` unrolls a loop of known length wholly, and any other as far as the compiler sees fit.
/// `#[unroll(N)]` makes `N` copies of the body, and `#[unroll(1)]` keeps the loop as it is. On the host
/// they do nothing. Inside a macro's arguments they are not seen.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    report(function::device(arguments.into(), item.clone().into()), item)
}

/// Compiles a function's body for the GPU alone. On the host, calling it panics.
///
/// On an `unsafe extern "C"` block it does the same for each function, which linked CUDA C++ defines.
#[proc_macro_attribute]
pub fn gpu_only(arguments: TokenStream, item: TokenStream) -> TokenStream {
    report(function::gpu_only(arguments.into(), item.clone().into()), item)
}

/// Keeps a `#[no_mangle]` function in the PTX as a `.visible .func`, though no kernel calls it. Linked
/// CUDA C++ can call it, and `warpkiln build --ltoir` exports it.
#[proc_macro_attribute]
pub fn externally_visible(arguments: TokenStream, item: TokenStream) -> TokenStream {
    report(function::externally_visible(arguments.into(), item.clone().into()), item)
}

/// Implements `DeviceData` for a struct or an enum whose fields all have it.
#[proc_macro_derive(DeviceData)]
pub fn device_data(item: TokenStream) -> TokenStream {
    report(device_data::derive(item.into()), TokenStream::new())
}

#[doc(hidden)]
#[proc_macro]
pub fn wgmma_shapes(_: TokenStream) -> TokenStream {
    wgmma::shapes().into()
}

/// Takes a program that has the builder in it, a request for that, and the expansion for a build with no GPU code.
#[doc(hidden)]
#[proc_macro]
pub fn compile(arguments: TokenStream) -> TokenStream {
    compile::expand(arguments.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Keeps the item beside an error, so that its uses do not add errors of their own.
fn report(expansion: syn::Result<proc_macro2::TokenStream>, mut item: TokenStream) -> TokenStream {
    match expansion {
        Ok(tokens) => library_path::adjust(tokens).into(),
        Err(error) => {
            item.extend(TokenStream::from(error.into_compile_error()));
            item
        }
    }
}
