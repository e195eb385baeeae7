//! What goes beside a kernel's body. For the GPU: tables of its parameters and its bounds, and a caller that
//! takes the parameters' addresses, from which the back end generates the entry. Its `symbol.rs` has the same
//! prefixes. For the host: what a typed launch needs to know.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Generics, Type, ext::IdentExt, spanned::Spanned};

pub struct Entry<'a> {
    /// In the PTX.
    pub name: &'a Ident,
    /// A function with no generics but `lifetimes`.
    pub body: &'a Ident,
    pub lifetimes: &'a Generics,
    pub types: &'a [&'a Type],
    pub is_unsafe: bool,
    /// An expression of the type `Bounds`.
    pub bounds: &'a TokenStream,
    /// The type that stands for the kernel on the host.
    pub marker: TokenStream,
}

impl Entry<'_> {
    pub fn symbol(&self, part: &str) -> String {
        format!("__warpkiln_{part}_{}", self.name.unraw())
    }

    pub fn params(&self) -> Vec<Ident> {
        (0..self.types.len()).map(|index| format_ident!("__warpkiln_param{index}")).collect()
    }

    pub fn items(&self) -> TokenStream {
        let Self { body, types, bounds, marker, .. } = self;
        let [caller_symbol, params_symbol, bounds_symbol] =
            ["call", "params", "bounds"].map(|part| self.symbol(part));
        let (count, params, name) = (types.len(), self.params(), self.name.unraw().to_string());
        let layouts = types.iter().map(|ty| quote_spanned!(ty.span()=> ::cuda_std::kernel_abi::Param::<#ty>::LAYOUT.accepted()));
        let (lifetimes, _, where_clause) = self.lifetimes.split_for_impl();
        let declared = self.lifetimes.lifetimes().map(|param| &param.lifetime);
        let signature = quote!(for<#(#declared),*> fn(#(#types),*));
        let safety = (!self.is_unsafe)
            .then(|| quote!(unsafe impl ::cuda_std::launcher::SafeKernel for #marker {}));

        quote! {
            const fn __warpkiln_layouts #lifetimes () -> [::cuda_std::kernel_abi::Layout; #count] #where_clause {
                use ::cuda_std::kernel_abi::Aggregate as _;
                [#(#layouts),*]
            }

            const fn __warpkiln_contents #lifetimes () -> u64 #where_clause {
                use ::cuda_std::data::Opaque as _;
                ::cuda_std::data::layout::<()>("", &[#(
                    ::cuda_std::data::Describe::<#types>::LAYOUT,
                    ::cuda_std::data::DescribeAtomics::<#types>::LAYOUT,
                    ::cuda_std::data::DescribeValue::<#types>::LAYOUT,
                )*])
            }

            #[cfg_attr(target_os = "cuda", unsafe(export_name = #params_symbol))]
            static __WARPKILN_PARAMS: [::cuda_std::kernel_abi::Layout; #count] = __warpkiln_layouts();

            #[allow(clippy::unnecessary_cast)]
            const __WARPKILN_BOUNDS: ::cuda_std::kernel_abi::Bounds = #bounds.with_layout(__warpkiln_contents());

            #[cfg(target_os = "cuda")]
            #[unsafe(export_name = #bounds_symbol)]
            static __WARPKILN_EXPORTED_BOUNDS: ::cuda_std::kernel_abi::Bounds = __WARPKILN_BOUNDS;

            #[cfg(target_os = "cuda")]
            #[unsafe(export_name = #caller_symbol)]
            // Whatever there is to say about the parameters is said about the kernel itself.
            #[allow(clippy::all)]
            unsafe fn __warpkiln_call #lifetimes (#(#params: *const #types),*) #where_clause {
                // SAFETY: the entry passes the address of each argument, and whoever launches the
                // kernel answers for its own conditions.
                unsafe { #body(#(#params.read()),*) }
            }

            #[cfg(not(target_os = "cuda"))]
            #[allow(clippy::all, unused_unsafe)]
            const _: () = {
                unsafe impl ::cuda_std::launcher::Kernel for #marker {
                    const NAME: &'static str = #name;
                    const BOUNDS: ::cuda_std::kernel_abi::Bounds = __WARPKILN_BOUNDS;
                }

                unsafe impl ::cuda_std::launcher::Signature<#signature> for #marker {
                    unsafe fn on_host() -> #signature {
                        // SAFETY: whoever calls the result answers for the kernel's conditions.
                        |#(#params),*| unsafe { #body(#(#params),*) }
                    }
                }

                #safety
            };
        }
    }
}
