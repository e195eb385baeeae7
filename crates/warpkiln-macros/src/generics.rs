//! A kernel's generic parameters.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    FnArg, GenericParam, Generics, PathArguments, Signature, Type, TypeParam, TypeParamBound,
    WherePredicate, parse_quote, spanned::Spanned,
};

pub fn types_and_constants(generics: &Generics) -> impl Iterator<Item = &GenericParam> {
    generics.params.iter().filter(|param| !matches!(param, GenericParam::Lifetime(_)))
}

/// Their names, for between angle brackets.
pub fn generic_arguments(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(#(#names),*)
}

/// Those of the type that stands for the kernel, which has no lifetimes.
pub fn of_marker(generics: &Generics) -> Generics {
    let params = types_and_constants(generics);
    let mut of_marker: Generics = parse_quote!(<#(#params),*>);
    if !of_marker.params.is_empty() {
        of_marker.where_clause = generics.where_clause.clone();
    }
    of_marker
}

/// Turns each parameter's `impl Trait` into a generic parameter, since the kernel's type has to name it.
pub fn name_anonymous_types(Signature { inputs, generics, .. }: &mut Signature) {
    for (index, input) in inputs.iter_mut().enumerate() {
        if let FnArg::Typed(param) = input
            && let Type::ImplTrait(anonymous) = &*param.ty
        {
            let (name, bounds) =
                (format_ident!("Impl{index}", span = anonymous.span()), &anonymous.bounds);
            generics.params.push(parse_quote!(#name: #bounds));
            *param.ty = parse_quote!(#name);
        }
    }
}

/// The generic parameter that the type is, if any.
pub fn parameter_named<'a>(ty: &Type, generics: &'a Generics) -> Option<&'a TypeParam> {
    let Type::Path(path) = ty else { return None };
    generics.type_params().find(|param| path.path.is_ident(&param.ident))
}

/// Whether it is a generic parameter with a bound such as `Fn(T) -> T`.
pub fn is_closure(ty: &Type, generics: &Generics) -> bool {
    let Some(param) = parameter_named(ty, generics) else { return false };
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let further = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(on) => {
            (parameter_named(&on.bounded_ty, generics)?.ident == param.ident).then_some(&on.bounds)
        }
        _ => None,
    });
    param.bounds.iter().chain(further.flatten()).any(|bound| {
        matches!(bound, TypeParamBound::Trait(bound) if bound.path.segments.last().is_some_and(|last| {
            last.ident == "Fn" && matches!(last.arguments, PathArguments::Parenthesized(_))
        }))
    })
}
