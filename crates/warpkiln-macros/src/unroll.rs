//! `#[unroll]` on a loop. Stable Rust allows no attribute macro there, so the function's own attribute
//! replaces it with a marker in the loop's body.

use quote::quote;
use syn::{
    Attribute, Block, Error, Expr, Meta, Result, parse_quote,
    visit_mut::{self, VisitMut},
};

pub fn mark_loops(body: &mut Block) -> Result<()> {
    let mut marker = Marker(Ok(()));
    marker.visit_block_mut(body);
    marker.0
}

struct Marker(Result<()>);

impl VisitMut for Marker {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        let marked = match expression {
            Expr::ForLoop(each) => mark(&mut each.attrs, &mut each.body),
            Expr::While(each) => mark(&mut each.attrs, &mut each.body),
            Expr::Loop(each) => mark(&mut each.attrs, &mut each.body),
            _ => Ok(()),
        };
        if marked.is_err() {
            self.0 = marked;
        }
        visit_mut::visit_expr_mut(self, expression);
    }

    fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
        if attribute.path().is_ident("unroll") {
            let message = "`#[unroll]` goes on a `for`, `while` or `loop`";
            self.0 = Err(Error::new_spanned(attribute, message));
        }
    }
}

fn mark(attributes: &mut Vec<Attribute>, body: &mut Block) -> Result<()> {
    for attribute in attributes.extract_if(.., |attribute| attribute.path().is_ident("unroll")) {
        let count = match &attribute.meta {
            Meta::Path(_) => quote!(0),
            _ => {
                let count: Expr = attribute.parse_args()?;
                quote!(const { ::cuda_std::kernel_abi::unroll_count((#count) as u64) })
            }
        };
        body.stmts.insert(0, parse_quote!(::cuda_std::kernel_abi::unroll(#count);));
    }
    Ok(())
}
