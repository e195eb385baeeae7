//! What goes beside a kernel's body. For the GPU: its descriptor, and a caller that takes the parameters'
//! addresses, from which the back end generates the entry. For the host: what a typed launch needs to know.

use crate::identity;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Generics, Type, ext::IdentExt, spanned::Spanned};
use warpkiln_abi::{
    VERSION,
    symbols::{KERNEL, KERNEL_BODY, KERNEL_CALLER},
};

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
    /// An expression of the type `Statics`.
    pub statics: &'a TokenStream,
}

impl Entry<'_> {
    pub fn body_symbol(&self) -> TokenStream {
        identity::key(KERNEL_BODY, self.name)
    }

    pub fn params(&self) -> Vec<Ident> {
        (0..self.types.len()).map(|index| format_ident!("__warpkiln_param{index}")).collect()
    }

    pub fn items(&self) -> TokenStream {
        let Self { body, types, bounds, marker, is_unsafe, statics, .. } = self;
        let [key, caller_symbol, descriptor_symbol] =
            ["", KERNEL_CALLER, KERNEL].map(|prefix| identity::key(prefix, self.name));
        let (package, features) = (identity::package(), identity::features());
        let (count, params, name) = (types.len(), self.params(), self.name.unraw().to_string());
        let layouts = types.iter().map(|ty| quote_spanned!(ty.span()=> ::cuda_std::kernel_abi::Param::<#ty>::LAYOUT.accepted()));
        let (lifetimes, _, where_clause) = self.lifetimes.split_for_impl();
        let declared = self.lifetimes.lifetimes().map(|param| &param.lifetime);
        let signature = quote!(for<#(#declared),*> fn(#(#types),*));
        let safety = (!self.is_unsafe)
            .then(|| quote!(unsafe impl ::cuda_std::launcher::SafeKernel for #marker {}));

        quote! {
            const fn __warpkiln_layouts #lifetimes () -> [::cuda_std::kernel_abi::Accepted; #count] #where_clause {
                use ::cuda_std::kernel_abi::Aggregate as _;
                [#(#layouts),*]
            }

            const fn __warpkiln_contents #lifetimes () -> u64 #where_clause {
                use ::cuda_std::data::Opaque as _;
                ::cuda_std::data::layout::<()>("", &[#is_unsafe as u64, #(
                    ::cuda_std::data::Describe::<#types>::LAYOUT,
                    ::cuda_std::data::DescribeAtomics::<#types>::LAYOUT,
                    ::cuda_std::data::DescribeValue::<#types>::LAYOUT,
                )*])
            }

            #[allow(clippy::unnecessary_cast)]
            const __WARPKILN_BOUNDS: ::cuda_std::kernel_abi::Bounds =
                ::cuda_std::kernel_abi::with_layout(#bounds, __warpkiln_contents());

            #[cfg_attr(target_os = "cuda", unsafe(export_name = #descriptor_symbol))]
            static __WARPKILN_DESCRIPTOR: ::cuda_std::kernel_abi::Descriptor<#count> =
                ::cuda_std::kernel_abi::describe(#VERSION, __WARPKILN_BOUNDS, __warpkiln_layouts());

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
                    const KEY: &'static str = #key;
                    const PACKAGE: &'static str = #package;
                    const FEATURES: &'static [&'static str] = &[#(#features),*];
                    const STATICS: ::cuda_std::executor::Statics = #statics;
                    const BOUNDS: ::cuda_std::kernel_abi::Bounds = __WARPKILN_BOUNDS;
                    const IS_SAFE: bool = !#is_unsafe;
                }

                unsafe impl ::cuda_std::launcher::Signature<#signature> for #marker {
                    unsafe fn on_host() -> #signature {
                        |#(#params),*| {
                            use ::cuda_std::kernel_abi::Unscoped as _;
                            let a_grid_constant_ends_with_its_launch = ();
                            #(let #params = ::cuda_std::kernel_abi::Scoped(#params).within(&a_grid_constant_ends_with_its_launch);)*
                            // SAFETY: whoever calls the result answers for the kernel's conditions.
                            unsafe { #body(#(#params),*) }
                        }
                    }
                }

                #safety
            };
        }
    }
}
