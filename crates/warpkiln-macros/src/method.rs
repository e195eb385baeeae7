//! The trait that makes a kernel a method of a module or a device: `module.add_one(&mut values)`.

use crate::generics;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, ItemFn, Pat, ext::IdentExt, parse_quote};

/// `kernels` has a name and a marker type for the kernel, or for each of its instances. If it is compiled where it is
/// launched, `closures` says which parameters take one.
pub fn define(
    function: &ItemFn,
    name: &Ident,
    kernels: &[(&Ident, TokenStream)],
    closures: Option<&[bool]>,
) -> TokenStream {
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
    let mut generics = closures.map(|_| generics::of_marker(&sig.generics)).unwrap_or_default();
    let (mut types, mut passed_types, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (input, param)) in sig.inputs.iter().zip(&params).enumerate() {
        let ty = match input {
            // rustc infers a generic argument, and a closure's parameters, only from the type itself.
            FnArg::Typed(own)
                if closures.is_some()
                    && generics::parameter_named(&own.ty, &sig.generics).is_some() =>
            {
                own.ty.to_token_stream()
            }
            _ => {
                let any = format_ident!("__A{index}");
                generics.params.push(parse_quote!(#any));
                any.into_token_stream()
            }
        };
        if closures.is_some_and(|closures| closures[index]) {
            passed_types.push(quote!(::cuda_std::launcher::ClosureArgument<#ty>));
            passed.push(quote!(::cuda_std::launcher::ClosureArgument::new(&#param)));
        } else {
            passed_types.push(ty.clone());
            passed.push(quote!(#param));
        }
        types.push(ty);
    }
    let (declared, predicates) = (
        generics.params.iter(),
        generics.where_clause.iter().flat_map(|clause| &clause.predicates),
    );
    let (declared, predicates) = (quote!(#(#declared,)*), quote!(#(#predicates,)*));
    let safety = matches!(sig.safety, syn::Safety::Unsafe(_)).then(|| quote!(unsafe));
    let methods = kernels.iter().map(|(name, marker)| {
        let doc = format!("Launches the kernel `{}`.", name.unraw());
        quote! {
            #[doc = #doc]
            #safety fn #name<#declared __F, __P>(&self, #(#params: #types),*) -> Self::Result
            where
                #predicates
                Self: ::cuda_std::launcher::Launches<#marker, __F, __P, (#(#passed_types,)*)>,
            {
                // SAFETY: this method is `unsafe` if the kernel is, and its closures outlive the call.
                unsafe { ::cuda_std::launcher::Launches::start(self, (#(#passed,)*)) }
            }
        }
    });
    let doc = format!(
        "Gives a `warpkiln::Device` or `Module` the kernel `{}` as a method.",
        sig.ident.unraw()
    );
    quote! {
        #[doc = #doc]
        #[allow(dead_code, nonstandard_style, private_bounds, unused_braces, clippy::all)]
        #vis trait #name: ::cuda_std::launcher::Host {
            #(#methods)*
        }

        impl<__H: ::cuda_std::launcher::Host> #name for __H {}
    }
}
