//! `#[kernel]` leaves the function with Rust's ABI, which keeps `noalias` and takes any alignment.
//! Beside it go a table of its parameters' layouts and a caller that takes their addresses, from
//! which the back end generates the entry. The back end's `symbol.rs` has the same prefixes.

use crate::{bounds, function::is_named, unroll};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Error, FnArg, GenericParam, ItemFn, Result, ReturnType, Signature, Type, ext::IdentExt,
    spanned::Spanned,
};

pub fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let limits = bounds::expand(arguments)?;
    let mut function: ItemFn = syn::parse2(item)
        .map_err(|error| Error::new(error.span(), "`#[kernel]` goes on a function"))?;
    check(&function.sig)?;
    // The back end decides the symbol, the inlining and the calling convention.
    function
        .attrs
        .retain(|attribute| !is_named(attribute, "no_mangle") && !is_named(attribute, "inline"));
    unroll::mark_loops(&mut function.block)?;
    function.sig.abi = None;

    let name = &function.sig.ident;
    let [body, caller, params, bounds] = ["body", "call", "params", "bounds"]
        .map(|part| format!("__warpkiln_{part}_{}", name.unraw()));
    let types = parameter_types(&function.sig)?;
    let count = types.len();
    let pointers: Vec<_> =
        (0..count).map(|index| format_ident!("__warpkiln_param{index}")).collect();
    let layouts = types.iter().map(
        |ty| quote_spanned!(ty.span()=> ::cuda_std::kernel_abi::Param::<#ty>::LAYOUT.accepted()),
    );
    let (lifetimes, _, where_clause) = function.sig.generics.split_for_impl();

    Ok(quote! {
        #[cfg_attr(target_os = "cuda", unsafe(export_name = #body), inline(never))]
        #[cfg_attr(not(target_os = "cuda"), allow(dead_code))]
        #function

        const _: () = {
            const fn __warpkiln_layouts #lifetimes () -> [::cuda_std::kernel_abi::Layout; #count] #where_clause {
                use ::cuda_std::kernel_abi::Aggregate as _;
                [#(#layouts),*]
            }

            #[cfg_attr(target_os = "cuda", unsafe(export_name = #params))]
            static __WARPKILN_PARAMS: [::cuda_std::kernel_abi::Layout; #count] = __warpkiln_layouts();

            #[cfg_attr(target_os = "cuda", unsafe(export_name = #bounds))]
            #[allow(dead_code, clippy::unnecessary_cast)]
            static __WARPKILN_BOUNDS: ::cuda_std::kernel_abi::Bounds = #limits;

            #[cfg(target_os = "cuda")]
            #[unsafe(export_name = #caller)]
            // Whatever there is to say about the parameters is said about the kernel itself.
            #[allow(clippy::all)]
            unsafe fn __warpkiln_call #lifetimes (#(#pointers: *const #types),*) #where_clause {
                // SAFETY: the entry passes the address of each argument, and whoever launches the
                // kernel answers for its own conditions.
                unsafe { #name(#(#pointers.read()),*) }
            }
        };
    })
}

fn check(signature: &Signature) -> Result<()> {
    let refuse = |tokens: &dyn quote::ToTokens, message| Err(Error::new_spanned(tokens, message));
    if let Some(generic) =
        signature.generics.params.iter().find(|param| !matches!(param, GenericParam::Lifetime(_)))
    {
        return refuse(
            generic,
            "a kernel cannot be generic; write one for each type, calling a generic function",
        );
    }
    if let Some(keyword) = &signature.asyncness {
        return refuse(keyword, "a kernel cannot be `async`");
    }
    if let ReturnType::Type(_, ty) = &signature.output
        && !matches!(&**ty, Type::Tuple(tuple) if tuple.elems.is_empty())
    {
        return refuse(
            ty,
            "a kernel cannot return a value; write the result through a pointer parameter",
        );
    }
    if !signature.ident.to_string().is_ascii() {
        return refuse(&signature.ident, "PTX allows only ASCII in a kernel's name");
    }
    Ok(())
}

fn parameter_types(signature: &Signature) -> Result<Vec<&Type>> {
    let mut types = Vec::new();
    for input in &signature.inputs {
        match input {
            FnArg::Receiver(receiver) => {
                return Err(Error::new_spanned(receiver, "a kernel cannot take `self`"));
            }
            FnArg::Typed(param) if matches!(*param.ty, Type::ImplTrait(_)) => {
                return Err(Error::new_spanned(
                    &param.ty,
                    "a kernel cannot be generic; name the type",
                ));
            }
            FnArg::Typed(param) => types.push(&*param.ty),
        }
    }
    Ok(types)
}
