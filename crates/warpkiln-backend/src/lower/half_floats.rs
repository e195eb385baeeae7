//! Has the `half` crate convert with the GPU's instructions. They round as its software does, and differ only in
//! the bits of a NaN.

use crate::{
    llvm::{Builder, Module, Type},
    nvptx::symbol,
};
use warpkiln_toolkit::NvvmArch;

/// The function's name, the first architecture with the instruction, and the instruction. With none, it is a shift.
const CONVERSIONS: [(&str, u32, Option<&str>); 4] = [
    ("f16_to_f32_fallback", 50, Some("cvt.f32.f16")),
    ("f32_to_f16_fallback", 50, Some("cvt.rn.f16.f32")),
    ("bf16_to_f32", 50, None),
    ("f32_to_bf16", 80, Some("cvt.rn.bf16.f32")),
];

pub fn use_instructions(module: &Module, arch: NvvmArch) {
    for function in module.definitions().into_iter().filter(|each| each.is_function()) {
        let path = symbol::demangled(&function.name()).unwrap_or_default();
        let name = path.strip_prefix("half::").and_then(|path| path.rsplit("::").next());
        let found = CONVERSIONS
            .into_iter()
            .find(|each| name == Some(each.0) && arch.capability() >= each.1);
        let Some((_, _, instruction)) = found else { continue };
        let (half, float) = (Type::int(16), Type::f32());
        let (from, to, constraints) = if instruction.is_some_and(|own| own.ends_with("f32")) {
            (float, half, "=h,r")
        } else {
            (half, float, "=r,h")
        };
        for call in function
            .calls()
            .into_iter()
            .filter(|call| call.call_type() == Type::function(to, &[from]))
        {
            let builder = Builder::before(call);
            let given = builder.to_bits(call.operand(0));
            let bits = match instruction {
                Some(own) => builder.pure_asm(
                    &format!("{own} ${{0}}, ${{1}};"),
                    constraints,
                    Type::int(to.bits()),
                    &[given],
                ),
                None => builder.shl(builder.resize(given, 32), 16),
            };
            call.replace_with(builder.bits_as(bits, to));
        }
    }
}
