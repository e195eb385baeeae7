//! The Rust between Python's arguments and each function.

use crate::{
    function::{Form, Function, Kind, Parameter},
    python,
    shape::Part,
};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::path::PathBuf;

/// cargo compiles the crate again, and so restores them, if one of the `written` files goes.
pub fn module(functions: &[Function], written: &[PathBuf]) -> TokenStream {
    let (functions, written) =
        (functions.iter().map(function), written.iter().map(|file| file.to_string_lossy()));
    quote! {
        // Exported, so that the GPU's build keeps the launches too.
        #[cfg_attr(target_os = "cuda", unsafe(export_name = concat!(module_path!(), "::python")))]
        #[allow(unused_mut, clippy::all)]
        static __WARPKILN_FUNCTIONS: &[::warpkiln_python::internal::Function] = {
            use ::warpkiln_python::{Element, internal::{Function, Kind, Parameter}};
            &[#(#functions),*]
        };

        #[cfg(not(target_os = "cuda"))]
        const _: () = {
            use ::warpkiln_python::internal::{add_to, pyo3};

            #[pyo3::pymodule(crate = "::warpkiln_python::internal::pyo3")]
            fn _native(module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
                add_to(module, __WARPKILN_FUNCTIONS)
            }

            #(const _: &[u8] = include_bytes!(#written);)*
        };
    }
}

fn function(function: &Function) -> TokenStream {
    let parameters = function.parameters.iter().map(|parameter| {
        let kind = match parameter.kind {
            Kind::Array { is_output: false, .. } => quote!(Input),
            Kind::Array { is_output: true, .. } => quote!(Output),
            Kind::Float => quote!(Float),
            Kind::Integer => quote!(Integer),
            Kind::Bool => quote!(Bool),
        };
        let name = python::name(&parameter.name);
        quote!(Parameter { name: #name, kind: Kind::#kind })
    });
    let mut body = call(function);
    for (generic, types) in function.generics.iter().rev() {
        let chooser = function.chooser(generic);
        body = quote! {
            #(if call.array(#chooser).dtype == <#types as Element>::DTYPE { type #generic = #types; #body } else)* {
                Err(call.wrong_dtype(#chooser, &[#(<#types as Element>::DTYPE),*]))
            }
        };
    }
    quote!(Function { parameters: &[#(#parameters),*], run: |call| { #body } })
}

/// Each generic parameter is an alias there.
fn call(function: &Function) -> TokenStream {
    let (mut held, mut checks, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    for (index, parameter @ Parameter { ty, .. }) in function.parameters.iter().enumerate() {
        let (buffer, argument) =
            (format_ident!("buffer_{index}"), format_ident!("argument_{index}"));
        let value = match parameter.kind {
            Kind::Float => quote!(call.float(#index) as #ty),
            Kind::Integer => quote!(call.integer::<#ty>(#index)?),
            Kind::Bool => quote!(call.integer::<u8>(#index)? != 0),
            Kind::Array { is_output, axes, form } => {
                held.push(quote!(let mut #buffer = call.buffer::<#ty>(#index, #axes)?;));
                held.extend((axes == 0).then(|| quote!(call.expect_single(#index, &#buffer)?;)));
                match (form, is_output, axes) {
                    (Form::Buffer, false, _) => quote!(&#buffer),
                    (Form::Buffer, true, _) => quote!(&mut #buffer),
                    (_, false, ..=1) => quote!(#buffer.view(..)),
                    (_, true, ..=1) => quote!(#buffer.view_mut(..)),
                    (_, false, _) => quote!(call.shaped::<#ty, #axes>(#index, &#buffer)?),
                    (_, true, _) => quote!(call.shaped_mut::<#ty, #axes>(#index, &mut #buffer)),
                }
            }
        };
        if let Some(shape) = &parameter.shape {
            let parts = shape.iter().map(|own| part(function, own));
            checks.push(quote!(call.expect_shape(#index, &[#(#parts),*])?;));
        }
        arguments.push((parameter.position, quote!(let #argument = #value;), argument));
    }
    arguments.sort_by_key(|&(position, ..)| position);
    let (values, arguments): (Vec<_>, Vec<_>) =
        arguments.into_iter().map(|(_, value, name)| (value, name)).unzip();
    let (name, generics) = (&function.name, function.generics.iter().map(|(name, _)| name));
    let launch = match function.threads.as_ref().and_then(|name| function.index_of(name).ok()) {
        Some(index) => quote!(call.array(#index).shape.iter().product::<usize>()),
        None => quote!(::warpkiln::Launch::auto()),
    };
    let start = match function.is_kernel {
        true => quote!(call.device.with(#launch).#name(#(#arguments),*)),
        false => quote!(self::#name::<#(#generics),*>(call.device, #(#arguments),*)),
    };
    quote! {
        #(#held)* #(#checks)* #(#values)*
        if call.is_trial { Ok(()) } else { Ok(#start?) }
    }
}

fn part(function: &Function, part: &Part) -> TokenStream {
    let index = part.argument().and_then(|name| function.index_of(name).ok());
    let end = |end: Option<isize>| end.map_or(quote!(None), |end| quote!(Some(#end)));
    match part {
        Part::Fixed(side) => quote!(&[#side]),
        Part::Whole(_) if index.is_some_and(|index| !function.parameters[index].is_array()) => {
            quote!(&[call.integer::<usize>(#index)?])
        }
        Part::Whole(_) => quote!(&call.array(#index).shape),
        Part::Axes { start, end: until, .. } => {
            let end = end(*until);
            quote!(call.axes(#index, #start, #end, false)?)
        }
        Part::Axis { index: axis, .. } => {
            let end = end(Some(axis + 1).filter(|&next| next != 0));
            quote!(call.axes(#index, #axis, #end, true)?)
        }
    }
}
