//! What goes beside a kernel's body. For the GPU: its descriptor, and a caller that takes the parameters'
//! addresses, from which the back end generates the entry. For the host: what a typed launch needs to know.

use crate::{generics, identity};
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
    /// A function with these `generics`. Unless they are all lifetimes, the kernel is compiled where it is launched.
    pub body: &'a Ident,
    pub generics: &'a Generics,
    /// For each parameter, whether it takes a closure. It may be cut short.
    pub closures: &'a [bool],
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
        let by_kind = |closure: fn(&Type) -> TokenStream, other: fn(&Type) -> TokenStream| {
            let is_closure = |index| self.closures.get(index) == Some(&true);
            let each = |(index, ty): (usize, &&Type)| {
                if is_closure(index) { closure(ty) } else { other(ty) }
            };
            Vec::from_iter(types.iter().enumerate().map(each))
        };
        let layouts = by_kind(
            |ty| quote!(::cuda_std::kernel_abi::Layout::closure::<#ty>().accepted()),
            |ty| quote_spanned!(ty.span()=> ::cuda_std::kernel_abi::Param::<#ty>::LAYOUT.accepted()),
        );
        let in_signature =
            by_kind(|ty| quote!(::cuda_std::launcher::Closure<#ty>), |ty| quote!(#ty));
        let unwrapped = by_kind(|_| quote!(.0), |_| quote!());
        let (declared, _, where_clause) = self.generics.split_for_impl();
        let lifetimes = self.generics.lifetimes().map(|param| &param.lifetime);
        let signature = quote!(for<#(#lifetimes),*> fn(#(#in_signature),*));

        let (of_marker, arguments) =
            (generics::of_marker(self.generics), generics::generic_arguments(self.generics));
        let is_made_on_use = !arguments.is_empty();
        let (of_marker, _, marker_where) = of_marker.split_for_impl();
        let safety = (!self.is_unsafe)
            .then(|| quote!(unsafe impl #of_marker ::cuda_std::launcher::SafeKernel for #marker #marker_where {}));
        let mut bounds = quote!(::cuda_std::kernel_abi::with_layout(#bounds, __warpkiln_contents::<#arguments>()));
        let descriptor = |bounds| quote!(::cuda_std::kernel_abi::describe(#VERSION, #bounds, __warpkiln_layouts::<#arguments>()));
        let of_instance = descriptor(quote!(<Self as ::cuda_std::launcher::Kernel>::BOUNDS));
        let exports = (!is_made_on_use).then(|| {
            let (value, descriptor) = (std::mem::replace(&mut bounds, quote!(__WARPKILN_BOUNDS)), descriptor(quote!(__WARPKILN_BOUNDS)));
            quote! {
                #[allow(clippy::unnecessary_cast)]
                const __WARPKILN_BOUNDS: ::cuda_std::kernel_abi::Bounds = #value;

                #[cfg_attr(target_os = "cuda", unsafe(export_name = #descriptor_symbol))]
                static __WARPKILN_DESCRIPTOR: ::cuda_std::kernel_abi::Descriptor<#count> = #descriptor;
            }
        });
        let caller_name =
            (!is_made_on_use).then(|| quote!(#[unsafe(export_name = #caller_symbol)]));

        quote! {
            const fn __warpkiln_layouts #declared () -> [::cuda_std::kernel_abi::Accepted; #count] #where_clause {
                use ::cuda_std::kernel_abi::Aggregate as _;
                [#(#layouts),*]
            }

            const fn __warpkiln_contents #declared () -> u64 #where_clause {
                use ::cuda_std::data::Opaque as _;
                ::cuda_std::data::layout::<()>("", &[#is_unsafe as u64, #(
                    ::cuda_std::data::Describe::<#types>::LAYOUT,
                    ::cuda_std::data::DescribeAtomics::<#types>::LAYOUT,
                    ::cuda_std::data::DescribeValue::<#types>::LAYOUT,
                )*])
            }

            #exports

            #[cfg(target_os = "cuda")]
            #caller_name
            // Whatever there is to say about the parameters is said about the kernel itself.
            #[allow(clippy::all)]
            unsafe fn __warpkiln_call #declared (#(#params: *const #types),*) #where_clause {
                // SAFETY: the entry passes the address of each argument, and whoever launches the
                // kernel answers for its own conditions.
                unsafe { #body::<#arguments>(#(#params.read()),*) }
            }

            #[allow(clippy::all, unused_unsafe)]
            const _: () = {
                unsafe impl #of_marker ::cuda_std::launcher::Kernel for #marker #marker_where {
                    const NAME: &'static str = #name;
                    const KEY: &'static str = #key;
                    const PACKAGE: &'static str = #package;
                    const FEATURES: &'static [&'static str] = &[#(#features),*];
                    const STATICS: ::cuda_std::launcher::Statics = #statics;
                    const BOUNDS: ::cuda_std::kernel_abi::Bounds = #bounds;
                    const IS_SAFE: bool = !#is_unsafe;
                    const IS_MADE_ON_USE: bool = #is_made_on_use;
                    #[cfg(target_os = "cuda")]
                    const PARTS: &'static [*const (); 3] = &[
                        ::core::ptr::from_ref(&const { #of_instance }).cast(),
                        __warpkiln_call::<#arguments> as *const (),
                        #body::<#arguments> as *const (),
                    ];

                    #[inline]
                    fn anchor() -> ::cuda_std::launcher::Symbol {
                        ::cuda_std::launcher::symbol_of_anchor::<Self, #signature>()
                    }
                }

                unsafe impl #of_marker ::cuda_std::launcher::Signature<#signature> for #marker #marker_where {
                    #[inline]
                    unsafe fn on_host() -> #signature {
                        |#(#params),*| {
                            use ::cuda_std::kernel_abi::Unscoped as _;
                            let a_grid_constant_ends_with_its_launch = ();
                            #(let #params = ::cuda_std::kernel_abi::Scoped(#params #unwrapped).within(&a_grid_constant_ends_with_its_launch);)*
                            // SAFETY: whoever calls the result answers for the kernel's conditions.
                            unsafe { #body::<#arguments>(#(#params),*) }
                        }
                    }
                }

                #safety
            };
        }
    }
}
