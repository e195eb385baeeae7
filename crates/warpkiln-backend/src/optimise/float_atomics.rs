//! Says of a float's atomic addition that it is in global memory, where it comes of a kernel's parameter.
//!
//! `cuda_std` writes it as assembly for any pointer, in which libnvvm infers nothing. ptxas then waits for each one's
//! answer, to learn whether the address was in shared memory.
//!
//! ```text
//! if isspacep.local(%p): ...
//! else: atom.relaxed.gpu.add.f32 [%p]       atom.relaxed.gpu.global.add.f32 [%p]
//! ```

use crate::{
    analysis::pointers::derived_only_from,
    llvm::{Builder, InlineAsm, Module, Opcode, Space, Type, Value},
};

const IS_ON_STACK: &str = "{ .reg .pred p; isspacep.local p, ${1}; selp.u32 ${0}, 1, 0, p; }";

pub fn make_global(module: &Module) {
    let kernels = module.functions().into_iter().filter(|function| function.is_kernel());
    let pointers_of = |kernel: Value| {
        let params = kernel.params().into_iter().enumerate();
        params.filter_map(move |(index, param)| {
            (param.ty().space().is_some() && kernel.by_value_type(index).is_none()).then_some(param)
        })
    };
    let mut changed = Vec::new();
    for pointer in derived_only_from(&Vec::from_iter(kernels.flat_map(pointers_of))) {
        let text_of = |user: Value| user.inline_asm().map(|asm| asm.text).unwrap_or_default();
        for user in pointer.users() {
            if user.is(Opcode::PtrToInt) {
                for test in user.users().into_iter().filter(|&test| text_of(test) == IS_ON_STACK) {
                    changed.push(test.parent_function());
                    test.replace_with(test.ty().zero());
                }
            } else if let Some(asm) = user.inline_asm().filter(|asm| is_plain_addition(&asm.text)) {
                let builder = Builder::before(user);
                let global =
                    builder.cast(Opcode::AddrSpaceCast, pointer, Type::pointer(Space::Global));
                let InlineAsm { text, constraints, .. } = asm;
                let (text, arguments) = (
                    text.replace(".add.", ".global.add."),
                    [builder.to_bits(global), user.operand(1)],
                );
                user.replace_with(builder.asm(&text, &constraints, user.ty(), &arguments));
            }
        }
    }
    let functions = module.functions().into_iter().filter(|function| changed.contains(function));
    module.run_passes_on(functions, "sccp,simplifycfg,adce");
}

/// As `cuda_std` writes it. A user's own may have a state space already.
fn is_plain_addition(text: &str) -> bool {
    let qualifiers = ["atom", "relaxed", "acquire", "release", "acq_rel", "cta", "gpu", "sys"];
    text.split_once(".add.").is_some_and(|(start, rest)| {
        start.split('.').all(|part| qualifiers.contains(&part))
            && matches!(rest.strip_suffix(" ${0}, [${1}], ${2};"), Some("f32" | "f64"))
    })
}
