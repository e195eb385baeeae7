//! The trait that makes a kernel a method of a module: `module.add_one(&mut values)`.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{FnArg, ItemFn, Pat, ext::IdentExt};

/// `kernels` has a name and a marker type for the kernel, or for each of its instances.
pub fn define(function: &ItemFn, name: &Ident, kernels: &[(&Ident, TokenStream)]) -> TokenStream {
    let ItemFn { vis, sig, .. } = function;
    let param = |(index, input): (usize, &FnArg)| {
        if let FnArg::Typed(param) = input
            && let Pat::Ident(named) = &*param.pat
        {
            return named.ident.clone();
        }
        format_ident!("argument_{index}")
    };
    let params = Vec::from_iter(sig.inputs.iter().enumerate().map(param));
    let types = Vec::from_iter((0..params.len()).map(|index| format_ident!("__A{index}")));
    let safety = matches!(sig.safety, syn::Safety::Unsafe(_)).then(|| quote!(unsafe));
    let methods = kernels.iter().map(|(name, marker)| {
        let doc = format!("Launches the kernel `{}`.", name.unraw());
        quote! {
            #[doc = #doc]
            #safety fn #name<__F, __P, #(#types),*>(&self, #(#params: #types),*) -> Self::Result
            where
                Self: ::cuda_std::launcher::Launches<#marker, __F, __P, (#(#types,)*)>,
            {
                // SAFETY: this method is `unsafe` if the kernel is.
                unsafe { ::cuda_std::launcher::Launches::start(self, (#(#params,)*)) }
            }
        }
    });
    let doc = format!("Gives a `warpkiln::Module` the kernel `{}` as a method.", sig.ident.unraw());
    quote! {
        #[cfg(not(target_os = "cuda"))]
        #[doc = #doc]
        #[allow(dead_code, nonstandard_style, private_bounds, unused_braces, clippy::all)]
        #vis trait #name: ::cuda_std::launcher::Host {
            #(#methods)*
        }

        #[cfg(not(target_os = "cuda"))]
        impl<__H: ::cuda_std::launcher::Host> #name for __H {}
    }
}
