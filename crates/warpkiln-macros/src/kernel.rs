//! `#[kernel]` leaves the function with Rust's ABI, which keeps `noalias` and takes any alignment.

use crate::{
    arguments::Arguments,
    entry::Entry,
    function::is_named,
    generics::{generic_arguments, is_closure, name_anonymous_types, types_and_constants},
    identity, method, unroll,
};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::{
    Error, FnArg, GenericParam, Generics, ItemFn, PathArguments, PathSegment, Result, ReturnType,
    Signature, Type, ext::IdentExt,
};
use warpkiln_abi::symbols::GENERIC_KERNEL;

pub fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let Arguments { bounds, instances } = syn::parse2(arguments)?;
    let mut function: ItemFn = syn::parse2(item)
        .map_err(|error| Error::new(error.span(), "`#[kernel]` goes on a function"))?;
    name_anonymous_types(&mut function.sig);
    check(&function.sig, &instances)?;
    // The back end decides the symbol, the inlining and the calling convention.
    function
        .attrs
        .retain(|attribute| !is_named(attribute, "no_mangle") && !is_named(attribute, "inline"));
    unroll::mark_loops(&mut function.block)?;
    function.sig.abi = None;
    // A host can launch it by name, even from a private module.
    function.attrs.push(syn::parse_quote!(#[allow(dead_code)]));

    let Signature { ident: name, generics, .. } = &function.sig;
    let (marker, types) = (type_name(name, "Kernel"), parameter_types(&function.sig)?);
    let closures = Vec::from_iter(types.iter().map(|ty| is_closure(ty, generics)));
    let arguments = generic_arguments(generics);
    let is_unsafe = matches!(function.sig.safety, syn::Safety::Unsafe(_));
    let entry = Entry {
        name,
        body: name,
        generics,
        closures: &closures,
        types: &types,
        is_unsafe,
        bounds: &bounds,
        marker: quote!(#marker),
        statics: &statics(&function),
    };
    let kernels: Vec<_> = match &instances[..] {
        [] => vec![(name, quote!(#marker<#arguments>))],
        all => all
            .iter()
            .map(|PathSegment { ident, arguments }| (ident, quote!(#marker #arguments)))
            .collect(),
    };
    let mut definition = define_marker(&function, &marker);
    let is_made_on_use = instances.is_empty() && !arguments.is_empty();
    let on_use = is_made_on_use.then_some(&closures[..]);
    definition.extend(method::define(&function, &type_name(name, "Method"), &kernels, on_use));
    if is_made_on_use {
        let body = format_ident!("__warpkiln_instance");
        let entry = Entry { body: &body, marker: quote!(#marker<#arguments>), ..entry };
        let (params, items, symbol) =
            (entry.params(), entry.items(), identity::key(GENERIC_KERNEL, name));
        let (declared, _, where_clause) = generics.split_for_impl();
        return Ok(quote! {
            #[cfg_attr(target_os = "cuda", inline(always))]
            #function
            #definition
            #[allow(dead_code, unused_unsafe, clippy::all)]
            const _: () = {
                #[cfg(target_os = "cuda")]
                #[unsafe(export_name = #symbol)]
                static __WARPKILN_GENERIC: u8 = 0;

                #[cfg_attr(target_os = "cuda", inline(never))]
                unsafe fn #body #declared (#(#params: #types),*) #where_clause {
                    // SAFETY: whoever launches the instance answers for the kernel's conditions.
                    unsafe { #name::<#arguments>(#(#params),*) }
                }

                #items
            };
        });
    }
    if instances.is_empty() {
        let (symbol, items) = (entry.body_symbol(), entry.items());
        return Ok(quote! {
            #[cfg_attr(target_os = "cuda", unsafe(export_name = #symbol), inline(never))]
            #function
            #definition
            const _: () = { #items };
        });
    }
    let instances = instances
        .iter()
        .map(|instance| instantiate(&entry, instance))
        .collect::<Result<Vec<_>>>()?;
    Ok(quote! {
        #[cfg_attr(target_os = "cuda", inline(always))]
        #function
        #definition
        #(#instances)*
    })
}

/// Which statics the CPU executor takes for the kernel's, when no build for the GPU has listed them.
fn statics(ItemFn { block, .. }: &ItemFn) -> TokenStream {
    fn capitals(tokens: TokenStream) -> Vec<String> {
        let names = |token| match token {
            TokenTree::Group(group) => capitals(group.stream()),
            TokenTree::Ident(name) => vec![name.to_string()],
            _ => Vec::new(),
        };
        tokens
            .into_iter()
            .flat_map(names)
            .filter(|name| !name.contains(char::is_lowercase))
            .collect()
    }
    let names = capitals(quote!(#block));
    match identity::is_program() {
        true => {
            quote!(::cuda_std::launcher::Statics::Named(::core::module_path!(), &[#(#names),*]))
        }
        false => quote!(::cuda_std::launcher::Statics::OfCrate(::core::module_path!())),
    }
}

/// `AddOneKernel` for `add_one`. An underscore before a digit stays, so that `f16_8` and `f1_68` differ.
fn type_name(kernel: &Ident, suffix: &str) -> Ident {
    let word = |word: &str| match word.split_at_checked(1) {
        Some((first, rest)) if !first.starts_with(|first: char| first.is_ascii_digit()) => {
            first.to_uppercase() + rest
        }
        _ => format!("_{word}"),
    };
    let words: String = kernel.unraw().to_string().split('_').map(word).collect();
    format_ident!("{words}{suffix}", span = kernel.span())
}

fn define_marker(ItemFn { vis, sig, .. }: &ItemFn, marker: &Ident) -> TokenStream {
    let params = types_and_constants(&sig.generics).map(|param| match param {
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
        GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(#ident),
        GenericParam::Lifetime(_) => quote!(),
    });
    let types = sig.generics.type_params().map(|param| &param.ident);
    let doc = format!("Stands for the kernel `{}` in a typed launch.", sig.ident.unraw());
    quote! {
        #[doc = #doc]
        #[allow(dead_code, non_camel_case_types, missing_debug_implementations)]
        #vis struct #marker<#(#params),*>(::core::marker::PhantomData<(#(#types,)*)>);
    }
}

/// A kernel that calls the generic one, in a block where each generic parameter is an alias.
fn instantiate(generic: &Entry, instance: &PathSegment) -> Result<TokenStream> {
    let params: Vec<_> = types_and_constants(generic.generics).collect();
    let arguments = match &instance.arguments {
        PathArguments::AngleBracketed(given) if given.args.len() == params.len() => &given.args,
        _ => {
            let message = format!(
                "an instance is a name and the kernel's {} generic arguments, as in `add_f32<f32>`",
                params.len()
            );
            return Err(Error::new_spanned(instance, message));
        }
    };
    let aliases = params.iter().zip(arguments).map(|(param, argument)| match param {
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
            quote!(const #ident: #ty = #argument;)
        }
        GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(type #ident = #argument;),
        GenericParam::Lifetime(_) => quote!(),
    });
    let declared = generic.generics.lifetimes();
    let (body, lifetimes): (_, Generics) =
        (format_ident!("__warpkiln_instance"), syn::parse_quote!(<#(#declared),*>));
    let Entry { name, marker, types, .. } = generic;
    let entry = Entry {
        name: &instance.ident,
        body: &body,
        generics: &lifetimes,
        closures: &[],
        marker: quote!(#marker<#arguments>),
        ..*generic
    };
    let (symbol, params, items) = (entry.body_symbol(), entry.params(), entry.items());
    Ok(quote! {
        #[allow(dead_code, unused_braces, unused_unsafe, clippy::all)]
        const _: () = {
            #(#aliases)*

            #[cfg_attr(target_os = "cuda", unsafe(export_name = #symbol), inline(never))]
            unsafe fn #body #lifetimes (#(#params: #types),*) {
                // SAFETY: whoever launches the instance answers for the kernel's conditions.
                unsafe { #name::<#arguments>(#(#params),*) }
            }

            #items
        };
    })
}

fn check(signature: &Signature, instances: &[PathSegment]) -> Result<()> {
    let refuse = |tokens: &dyn quote::ToTokens, message| Err(Error::new_spanned(tokens, message));
    if let (None, Some(instance)) =
        (types_and_constants(&signature.generics).next(), instances.first())
    {
        return refuse(instance, "this kernel is not generic; remove `instances`");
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
    let mut names = instances.iter().map(|instance| &instance.ident).chain([&signature.ident]);
    if let Some(name) = names.find(|name| !name.to_string().is_ascii()) {
        return refuse(name, "PTX allows only ASCII in a kernel's name");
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
            FnArg::Typed(param) if is_static_grid_constant(&param.ty) => {
                return Err(Error::new_spanned(
                    &param.ty,
                    "a `GridConstant` ends with its launch, so it cannot be `'static`; leave the lifetime out",
                ));
            }
            FnArg::Typed(param) => types.push(&*param.ty),
        }
    }
    Ok(types)
}

/// Only for a plain message. The borrow checker refuses one behind an alias too.
fn is_static_grid_constant(ty: &Type) -> bool {
    quote!(#ty).to_string().replace(' ', "").contains("GridConstant<'static")
}
