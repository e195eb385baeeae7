//! The attribute of `warpkiln-python`. Use it through that crate.

mod function;
mod python;
mod rust;
mod shape;

use function::Function;
use proc_macro::TokenStream;
use quote::quote;
use syn::{Error, Item, ItemMod, Result};

/// Makes an inline module the Python package of the crate's name. Each function in it that has `#[python]` becomes one of
/// that package, whose Python is written to `python/NAME/_generated/`.
///
/// A function is a `#[kernel]`, or a host function whose first parameter is a `&Device` and whose result is a
/// `warpkiln::Result<()>`.
///
/// | Argument of `#[python(…)]` | Meaning |
/// |---|---|
/// | `T = [f32, bf16]` | The types for a generic parameter. An input's dtype chooses among them |
/// | `shapes(out = x, sums = x[..-1], c = [a[0], b[1]])` | The shapes that arguments must have. Outputs are allocated so |
/// | `overwrites(out)` | The outputs whose every element is written and never read, so that new ones need no zeros |
/// | `backward = name` | The function that gives its gradients |
/// | `threads = x` | For a kernel with no output to take a launch from: a thread for each element of `x` |
#[proc_macro_attribute]
pub fn module(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(arguments.into(), item.into()).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(
    arguments: proc_macro2::TokenStream,
    item: proc_macro2::TokenStream,
) -> Result<proc_macro2::TokenStream> {
    if !arguments.is_empty() {
        return Err(Error::new_spanned(arguments, "`module` takes no arguments"));
    }
    let mut module: ItemMod = syn::parse2(item)?;
    let Some((_, items)) = &mut module.content else {
        return Err(Error::new_spanned(module, "the module's items must be here, in braces"));
    };
    let mut functions = Vec::new();
    for item in items.iter_mut() {
        if let Item::Fn(function) = item {
            functions.extend(Function::take_from(function)?);
        }
    }
    for function in &functions {
        function.check_backward(&functions)?;
    }
    let written =
        python::write(&functions).map_err(|error| Error::new(module.ident.span(), error))?;
    items.push(Item::Verbatim(rust::module(&functions, &written)));
    Ok(quote!(#module))
}
