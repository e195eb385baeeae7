use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Attribute, Data, DeriveInput, Error, Fields, Meta, Result, Token, parse_quote,
    punctuated::Punctuated,
};

pub fn derive(item: TokenStream) -> Result<TokenStream> {
    let DeriveInput { attrs, ident, mut generics, data, .. } = syn::parse2(item)?;
    let of_fields = |fields: &Fields| -> Vec<_> {
        fields
            .iter()
            .map(|field| &field.ty)
            .map(|ty| quote!(<#ty as ::cuda_std::DeviceData>::LAYOUT))
            .collect()
    };
    let named = |name: String| quote!(::cuda_std::data::layout::<()>(#name, &[]));
    let (mut parts, mut zero, mut when_plain) =
        (Vec::new(), quote!(::core::option::Option::None), None);
    match &data {
        Data::Struct(data) => {
            parts.extend(of_fields(&data.fields));
            zero = with_zeros(quote!(Self), &data.fields);
            let (types, members) =
                (Vec::from_iter(data.fields.iter().map(|field| &field.ty)), data.fields.members());
            when_plain = Some(quote! {
                const IS_PLAIN: bool = true #(&& <#types as ::cuda_std::DeviceData>::IS_PLAIN)*;
                const PLAIN_BYTES: usize = 0 #(+ <#types as ::cuda_std::DeviceData>::PLAIN_BYTES)*;

                fn digest(&self) -> u64 {
                    // The braces copy a field, which in a packed struct cannot be borrowed.
                    ::cuda_std::data::digest([#(::cuda_std::DeviceData::digest(&{ self.#members })),*])
                }
            });
            for member in data.fields.members() {
                parts.extend([
                    named(quote!(#member).to_string()),
                    quote!(::core::mem::offset_of!(Self, #member) as u64),
                ]);
            }
        }
        // Stable Rust cannot ask for a variant's offsets. They follow from a `repr`, or from the compiler's habits.
        Data::Enum(data) => {
            let is_castable =
                data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit));
            if !is_castable && !attrs.iter().any(fixes_layout) {
                parts.extend([quote!(::cuda_std::data::TAGS), quote!(::cuda_std::data::NICHES)]);
            }
            for variant in &data.variants {
                let name = &variant.ident;
                parts.push(named(name.to_string()));
                parts.extend(of_fields(&variant.fields));
                parts.extend(is_castable.then(|| quote!(Self::#name as u64)));
            }
            let names = Vec::from_iter(data.variants.iter().map(|variant| &variant.ident));
            zero = match data.variants.first().filter(|_| !is_castable) {
                Some(syn::Variant { ident, fields, .. }) => {
                    with_zeros(quote!(Self::#ident), fields)
                }
                None => {
                    quote!(#(if Self::#names as i128 == 0 { ::core::option::Option::Some(Self::#names) } else)* { #zero })
                }
            };
        }
        Data::Union(_) => {
            return Err(Error::new_spanned(
                ident,
                "`DeviceData` cannot be derived for a union; use an enum",
            ));
        }
    }
    for param in generics.type_params_mut() {
        param.bounds.push(parse_quote!(::cuda_std::DeviceData));
    }
    let (params, arguments, where_clause) = generics.split_for_impl();
    Ok(quote! {
        // SAFETY: `LAYOUT` compiles only if every field is `DeviceData`, and covers each.
        unsafe impl #params ::cuda_std::DeviceData for #ident #arguments #where_clause {
            const LAYOUT: u64 = ::cuda_std::data::layout::<Self>("", &[#(#parts),*]);
            const ZERO: ::core::option::Option<Self> = #zero;
            #when_plain
        }
    })
}

/// An `Option` of the struct or the variant, with each field's zero.
fn with_zeros(path: TokenStream, fields: &Fields) -> TokenStream {
    let types = fields.iter().map(|field| &field.ty);
    let zeros = Vec::from_iter(types.map(|ty| quote!(<#ty as ::cuda_std::DeviceData>::ZERO)));
    let members = fields.members();
    quote! {
        match true #(&& #zeros.is_some())* {
            true => ::core::option::Option::Some(#path { #(#members: #zeros.unwrap()),* }),
            false => ::core::option::Option::None,
        }
    }
}

/// Whether it is a `repr` with `C` or an integer type.
fn fixes_layout(attribute: &Attribute) -> bool {
    let hints = attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
    attribute.path().is_ident("repr")
        && hints
            .into_iter()
            .flatten()
            .any(|hint| matches!(hint, Meta::Path(name) if !name.is_ident("Rust")))
}
