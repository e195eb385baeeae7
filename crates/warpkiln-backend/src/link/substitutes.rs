//! Puts the device library's functions in place of those of `std` that need an operating system, and of the allocator.

use crate::{
    llvm::{Linkage, Module, Value},
    nvptx::symbol,
};
use warpkiln_abi::symbols::SUBSTITUTE;

/// Those that are not in `__rustc`, where rustc puts what it generates.
const IN_STD: [&str; 4] = [
    "std::io::stdio::_print",
    "std::io::stdio::_eprint",
    "std::panicking::begin_panic",
    "std::process::abort",
];

pub fn apply(module: &Module) {
    for function in module.functions() {
        let substitute = substitute_for(module, function);
        if let Some(substitute) = substitute.filter(|own| own.value_type() == function.value_type())
        {
            function.replace_uses_with(substitute);
            function.delete();
        }
    }
    // Or what only those called would still be linked.
    module
        .functions()
        .into_iter()
        .filter(|function| function.is_declaration() && function.users().is_empty())
        .for_each(Value::delete);
}

fn substitute_for(module: &Module, function: Value) -> Option<Value> {
    let path = symbol::demangled(&function.name())?;
    // With any other payload than a `&str`, there is no message to give.
    let path = path.strip_suffix("::<&str>").unwrap_or(&path);
    let name = path
        .strip_prefix("__rustc::")
        .or(path.rsplit(':').next().filter(|_| IN_STD.contains(&path)))?;
    module.function(&format!("{SUBSTITUTE}{name}"))
}

pub fn finish(module: &Module) {
    for function in module.functions() {
        let Some(name) = function.name().strip_prefix(SUBSTITUTE).map(String::from) else {
            continue;
        };
        function.set_linkage(Linkage::Internal);
        // A format string is expanded only in the function that has it.
        if name.ends_with("print") {
            function.add_flags(&["alwaysinline"]);
        }
    }
}
