//! Puts each static in its address space. Code keeps using generic pointers, through a cast.

use crate::{
    analysis::report::Report,
    job::Diagnostic,
    llvm::{Linkage, Module, Space, Value},
    nvptx::symbol,
    transform::relocate,
};
use std::collections::BTreeSet;
use warpkiln_abi::symbols::{BORROWABLE, PREFIX, SPACE_SECTION};

/// What `#[address_space]` has left as the static's section: the space, and whether safe code can borrow it.
pub fn request(variable: Value) -> Option<(String, bool)> {
    let section = variable.section();
    let choice = section.strip_prefix(SPACE_SECTION)?;
    Some((choice.trim_end_matches(BORROWABLE).into(), choice.ends_with(BORROWABLE)))
}

fn requested_space(variable: Value) -> Option<Space> {
    match &*request(variable)?.0 {
        "shared" => Some(Space::Shared),
        "constant" => Some(Space::Constant),
        "global" => Some(Space::Global),
        _ => None,
    }
}

fn crate_of(path: &str) -> &str {
    path.trim_start_matches('<').split("::").next().unwrap_or_default()
}

fn is_of_runtime(path: &str) -> bool {
    ["cuda_std", "core", "alloc"].contains(&crate_of(path)) || path.starts_with(PREFIX)
}

/// The paths of the statics that kernels may change, before any is placed. The runtime's are left out.
pub fn mutable_paths(module: &Module) -> Vec<String> {
    let is_wanted = |variable: &Value| {
        !variable.is_declaration()
            && !variable.is_immutable()
            && !variable.name().starts_with(symbol::HOST_STATIC)
            && request(*variable).is_none_or(|(space, _)| space == "global")
    };
    let paths = module.variables().into_iter().filter(is_wanted).map(symbol::readable);
    Vec::from_iter(paths.filter(|path| !is_of_runtime(path)).collect::<BTreeSet<_>>())
}

/// In a program, the host has a static of its own for each of the GPU's, and so has the module of each other crate.
/// Those for which that matters are kept from the optimiser, so that validation sees whether a kernel uses them.
pub fn mark_those_of_host(module: &Module, program: &str) {
    for variable in module.variables() {
        let name = symbol::readable(variable);
        let is_split = match request(variable) {
            Some((space, _)) => {
                space == "global" && name.contains("::") && crate_of(&name) != program
            }
            None => !is_of_runtime(&name),
        };
        if is_split && !variable.is_declaration() && !variable.is_immutable() {
            variable.set_name(&format!("{}{name}", symbol::HOST_STATIC));
            variable.set_linkage(Linkage::External);
        }
    }
}

/// Returns a diagnostic for each shared static that cannot work.
pub fn place(module: &Module) -> Vec<Diagnostic> {
    let mut statics = module.variables();
    statics.retain(|variable| !variable.is_declaration() && !variable.is_thread_local());
    statics.retain(|variable| !super::local_statics::is_local(*variable));
    let mut report = Report::new(module);
    for &variable in &statics {
        if requested_space(variable) == Some(Space::Shared) {
            check_shared(&mut report, variable);
        }
    }
    for variable in statics {
        // Left generic, a writable static could be turned into one thread's local variable.
        // Read-only data stays generic for now, where the optimiser folds it best.
        let default = (!variable.is_immutable() || !variable.is_local()).then_some(Space::Global);
        let Some(space) = requested_space(variable).or(default) else { continue };
        let moved = relocate(module, variable, space);
        if space == Space::Shared {
            super::shared_memory::start_unset(moved);
        } else if !moved.is_local() {
            // The host can find it by name, and may write it before a launch.
            moved.set_immutable(false);
            moved.set_externally_initialized(true);
        }
    }
    report.finish()
}

fn check_shared(report: &mut Report, variable: Value) {
    let name = symbol::readable(variable);
    if variable.initializer().is_some_and(|initializer| !initializer.is_uninitialised()) {
        report.error(
            variable,
            format!("shared static `{name}` has an initial value, but shared memory starts uninitialised"),
            "give it a `MaybeUninit` type and `MaybeUninit::uninit()`, and write it in the kernel",
        );
    } else if variable.is_immutable() {
        report.error(
            variable,
            format!("shared static `{name}` can never be written"),
            "make it `static mut`, or put it in an `UnsafeCell`",
        );
    }
}
