//! Points calls to C's maths functions at libdevice, and those to the `libm` crate's where that is allowed.

use crate::{
    llvm::{Module, Type, TypeKind, Value},
    nvptx::symbol,
    tools::libdevice::Libdevice,
};

/// IEEE 754 fixes every bit of their results, and the GPU has an instruction or two for each.
const EXACT: &str = "sqrt fma floor ceil trunc round rint fabs copysign";
/// libdevice's have the same domains and special values, and differ only in the last digits. Its Bessel functions,
/// for one, do not: they give NaN for a negative order.
const CLOSE: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 \
    log log2 log10 log1p pow cbrt hypot erf erfc tgamma lgamma fmod remainder ldexp scalbn";

pub fn bind(module: &Module, libdevice: &Libdevice, override_libm: bool) {
    for function in module.functions() {
        let symbol = function.name();
        let name = if function.is_declaration() {
            // Without a float in it, `abs` or `max` could be anyone's function.
            let is_maths = function
                .value_type()
                .any(&|kind| matches!(kind, TypeKind::Float | TypeKind::Double));
            Libdevice::c_name(&symbol).or(is_maths.then_some(&symbol)).map(str::to_owned)
        } else {
            substitute_for_libm(function, override_libm)
        };
        let bound = name.and_then(|name| libdevice.declare(module, &name, function.value_type()));
        if let Some(bound) = bound.filter(|&bound| bound != function) {
            function.replace_uses_with(bound);
        }
    }
}

/// `sqrtf` for `libm::math::sqrt::sqrtf`, and for the generic `sqrt` behind it. The modules between change from
/// release to release.
fn substitute_for_libm(function: Value, override_libm: bool) -> Option<String> {
    let path = symbol::demangled(&function.name())?;
    let (_, name) = path.split("::<").next()?.strip_prefix("libm::")?.rsplit_once("::")?;
    let suffix = if function.value_type().signature().0 == Type::f32() { "f" } else { "" };
    let mut allowed = EXACT.split(' ').chain(CLOSE.split(' ').filter(|_| override_libm));
    let stem = allowed.find(|stem| {
        name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest == suffix)
    })?;
    Some(format!("{stem}{suffix}"))
}
