use super::{Builder, Module, Type, Value, ffi};
use regex::Regex;
use std::{panic::catch_unwind, sync::Once};
use warpkiln_toolkit::{Compiler, Environment};

/// llvm-sys's declarations, which follow LLVM's headers.
pub mod declared {
    pub use llvm_sys::{
        analysis::*, bit_reader::*, bit_writer::*, core::*, debuginfo::*, error::*, linker::*,
        support::*, target::*, target_machine::*, transforms::pass_builder::*,
    };
}

/// The closure is never called, so nothing that it names has to be linked.
pub fn type_of<T>(_: impl FnOnce() -> T) -> &'static str {
    std::any::type_name::<T>()
}

/// Our handles, and what llvm-sys's point to.
const HANDLES: [(&str, &str); 17] = [
    ("Attribute", "LLVMOpaqueAttributeRef"),
    ("Buffer", "LLVMMemoryBuffer"),
    ("Context", "LLVMContext"),
    ("DataLayout", "LLVMOpaqueTargetData"),
    ("DebugRecord", "LLVMOpaqueDbgRecord"),
    ("DiagnosticInfo", "LLVMDiagnosticInfo"),
    ("Metadata", "LLVMOpaqueMetadata"),
    ("PassError", "LLVMOpaqueError"),
    ("PassOptions", "LLVMOpaquePassBuilderOptions"),
    ("RawBlock", "LLVMBasicBlock"),
    ("RawBuilder", "LLVMBuilder"),
    ("RawModule", "LLVMModule"),
    ("RawValue", "LLVMValue"),
    ("Target", "LLVMTarget"),
    ("TargetMachine", "LLVMOpaqueTargetMachine"),
    ("Type", "LLVMType"),
    ("Use", "LLVMUse"),
];

#[test]
fn every_signature_is_that_of_llvm_sys() {
    let replace = |text: &str, pattern: &str, with: &str| {
        Regex::new(pattern).unwrap().replace_all(text, with).into_owned()
    };
    // C's calling convention does not tell `const` from `mut`, or a pointer that may be null from another.
    let plain = |ty: &str| {
        let ty =
            replace(&replace(ty, r"\w+::", ""), r"Option<(.*?)>", "$1").replace("*const", "*mut");
        let named = HANDLES
            .iter()
            .fold(ty, |ty, (ours, theirs)| replace(&ty, &format!(r"\*mut {theirs}\b"), ours));
        // What is left of theirs are C enums.
        replace(&named, r"LLVM\w+", "u32")
    };
    let signatures = ffi::signatures();
    assert!(signatures.len() > 200);
    let differing: Vec<_> = signatures
        .iter()
        .map(|[name, ours, theirs]| (name, plain(ours), plain(theirs)))
        .filter(|(_, ours, theirs)| ours != theirs)
        .collect();
    assert!(differing.is_empty(), "{differing:#?}");
}

/// A module with one function, and an unused instruction in that.
fn sample() -> (Module, Value, Value) {
    static LOADED: Once = Once::new();
    LOADED.call_once(|| {
        let env = Environment::current();
        super::load(&Compiler::find(&env).unwrap().libllvm(&env).unwrap(), &[]).unwrap();
    });
    let module = Module::empty();
    let function = module.add_function("f", Type::function(Type::void(), &[Type::int(32)]));
    let (builder, param) = (Builder::at_end(function.append_block()), function.params()[0]);
    let sum = builder.add(param, param);
    builder.ret_nothing();
    (module, function, sum)
}

#[test]
fn a_value_cannot_be_used_once_it_may_be_gone() {
    let is_usable = |value: Value| catch_unwind(|| value.ty()).is_ok();

    let (module, function, sum) = sample();
    let (before_it, one) = (Builder::before(sum), Type::int(32).constant(1u32));
    sum.erase();
    assert!(!is_usable(sum) && is_usable(function));
    assert!(catch_unwind(std::panic::AssertUnwindSafe(|| before_it.freeze(one))).is_err());
    drop(module);
    assert!(!is_usable(function) && is_usable(one));

    let (mut module, function, sum) = sample();
    module.run_passes_on([function], "dce");
    assert!(!is_usable(sum) && is_usable(function));
    module.run_passes("globaldce");
    assert!(!is_usable(function));

    let (_module, function, sum) = sample();
    function.delete();
    assert!(!is_usable(sum) && !is_usable(function));
}
