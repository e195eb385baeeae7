//! `#[address_space(local)]`: a static of which each thread has its own copy. PTX has none, so it
//! becomes a variable of each kernel, with every function that names it inlined there.

use crate::{
    analysis::report::Report,
    job::Diagnostic,
    llvm::{Builder, Linkage, Module, Place, Value, ValueKind},
    nvptx::symbol,
    transform::expansion::Expansion,
};
use std::collections::HashSet;

/// Threads may as well share one that none can change.
pub fn is_local(variable: Value) -> bool {
    !variable.is_immutable()
        && super::statics::request(variable).is_some_and(|(space, _)| space == "local")
}

/// Returns a diagnostic for each use that no kernel could take in.
pub fn place(module: &mut Module) -> Vec<Diagnostic> {
    let statics = |module: &Module| -> Vec<_> {
        module.variables().into_iter().filter(|&variable| is_local(variable)).collect()
    };
    if statics(module).is_empty() {
        return Vec::new();
    }
    let mut pending: Vec<_> = statics(module).into_iter().flat_map(sites_naming).collect();
    let mut seen = HashSet::new();
    while let Some(site) = pending.pop() {
        let function = (!site.is_global()).then(|| site.parent_function());
        for function in
            function.filter(|&function| !function.is_kernel() && seen.insert(function)).iter()
        {
            for site in function.calls().into_iter().chain([*function]) {
                site.remove(Place::Function, "noinline");
            }
            function.add_flags(&["alwaysinline"]);
            pending.extend(function.calls());
        }
    }
    module.run_passes("always-inline,globaldce");

    let mut report = Report::new(module);
    for variable in statics(module) {
        let mut kernels = HashSet::new();
        for site in sites_naming(variable) {
            if site.is_global() || !site.parent_function().is_kernel() {
                report.error(
                    site,
                    format!("local static `{}` is used by a recursive function, a function pointer or another static", symbol::readable(variable)),
                    "take its address in the kernel, and pass that on",
                );
            } else if kernels.insert(site.parent_function()) {
                copy_into(module, site.parent_function(), variable);
            }
        }
        variable.set_linkage(Linkage::Internal);
        variable.set_immutable(true);
        variable.set_section("");
    }
    report.finish()
}

/// The instructions and the globals that hold `constant`, directly or within another constant.
fn sites_naming(constant: Value) -> Vec<Value> {
    let sites = |user: Value| match user.kind() {
        ValueKind::Instruction | ValueKind::Variable | ValueKind::Function => vec![user],
        _ => sites_naming(user),
    };
    constant.users().into_iter().flat_map(sites).collect()
}

fn copy_into(module: &Module, kernel: Value, variable: Value) {
    fn names(value: Value, variable: Value) -> bool {
        value == variable
            || value.is_constant() && value.operands().into_iter().any(|part| names(part, variable))
    }
    let instructions = kernel.instructions();
    let (builder, align) = (Builder::before(instructions[0]), module.alignment_of(variable));
    let copy = builder.alloca(variable.value_type());
    copy.set_alignment(align);
    if super::statics::request(variable).is_some_and(|(_, is_borrowable)| is_borrowable) {
        copy.set_name(&format!("{}`{}`", symbol::BORROWABLE_COPY, symbol::readable(variable)));
    }
    builder.copy(copy, variable, module.size_of(variable.value_type()), align);
    Expansion::new(builder, &|value| names(value, variable))
        .with_substitute(variable, copy)
        .apply_to(&instructions);
}
