//! Points calls to C's maths functions, and to the `libm` crate's, at libdevice.

use crate::{
    libdevice::Libdevice,
    llvm::{Module, TypeKind, Value},
    symbol,
};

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
            libm_name(function).filter(|_| override_libm)
        };
        let bound = name.and_then(|name| libdevice.declare(module, &name, function.value_type()));
        if let Some(bound) = bound.filter(|&bound| bound != function) {
            function.replace_uses_with(bound);
        }
    }
}

/// `sinf` for `libm::math::sinf::sinf`. The modules between change from release to release.
fn libm_name(function: Value) -> Option<String> {
    let path = symbol::demangled(&function.name())?;
    let (_, name) = path.strip_prefix("libm::")?.rsplit_once("::")?;
    Some(name.into())
}
