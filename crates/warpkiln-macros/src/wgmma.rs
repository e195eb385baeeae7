//! `wgmma` names each of its up to 128 accumulator registers, so each shape is a statement of its own.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

/// Implements `cuda_std::wgmma::Accumulator` for every shape and pair of types.
pub fn shapes() -> TokenStream {
    let types = [("f32", "f16"), ("f32", "bf16"), ("f16", "f16")];
    let with_types = |n| types.map(|(sum, element)| implement(n, sum, element));
    (8..=256).step_by(8).flat_map(with_types).collect()
}

fn implement(n: usize, sum: &str, element: &str) -> TokenStream {
    let (count, register, field) = match sum {
        "f32" => (n / 2, quote!(f32), quote!()),
        _ => (n / 4, quote!(F16x2), quote!(.0)),
    };
    let statement = |a: &str, flags: &str| {
        let registers = vec!["{}"; count].join(", ");
        format!(
            "{{{{ .reg .pred p; setp.ne.u32 p, {{add}}, 0; \
             wgmma.mma_async.sync.aligned.m64n{n}k16.{sum}.{element}.{element} \
             {{{{ {registers} }}}}, {a}, {{b}}, p, 1, 1, {flags}; }}}}"
        )
    };
    let from_shared = statement("{a}", "{a_flag}, {b_flag}");
    let from_registers = statement("{{ {a0}, {a1}, {a2}, {a3} }}", "{b_flag}");
    let indices = (0..count).map(Literal::usize_unsuffixed);
    let sums = quote!(#(inout(reg32) self[#indices] #field,)*);
    let rest = quote!(b = in(reg64) b, add = in(reg32) u32::from(add), b_flag = const B as u32);
    let element = format_ident!("{element}");
    quote! {
        impl Accumulator<#element> for [#register; #count] {
            const N: usize = #n;

            #[cfg(target_feature = "compute_90a")]
            #[inline(always)]
            unsafe fn add_from_shared<const A: bool, const B: bool>(&mut self, a: u64, b: u64, add: bool) {
                // SAFETY: the caller answers for the operands.
                unsafe { asm!(#from_shared, #sums a = in(reg64) a, a_flag = const A as u32, #rest) }
            }

            #[cfg(target_feature = "compute_90a")]
            #[inline(always)]
            unsafe fn add_from_registers<const B: bool>(&mut self, a: [u32; 4], b: u64, add: bool) {
                // SAFETY: the caller answers for the operands.
                unsafe {
                    asm!(
                        #from_registers, #sums
                        a0 = in(reg32) a[0], a1 = in(reg32) a[1], a2 = in(reg32) a[2], a3 = in(reg32) a[3],
                        #rest
                    )
                }
            }
        }
    }
}
