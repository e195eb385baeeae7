//! Puts each static in its address space. Code keeps using generic pointers, through a cast.

use crate::{
    diagnostic::Report,
    llvm::{Module, Space, Value},
    reach::{Reach, globals_named_by},
    symbol,
};
use std::collections::BTreeSet;
use warpkiln_abi::symbols::{BORROWABLE, PREFIX, SPACE_SECTION};

pub const CONSTANT_BYTES: u64 = 64 << 10;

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

/// The paths of the statics that kernels may change, before any is placed.
pub fn mutable_paths(module: &Module) -> Vec<String> {
    let is_wanted = |variable: &Value| {
        !variable.is_declaration()
            && !variable.is_immutable()
            && !variable.name().starts_with(PREFIX)
            && request(*variable).is_none_or(|(space, _)| space == "global")
    };
    let paths = module.variables().into_iter().filter(is_wanted).map(symbol::readable);
    Vec::from_iter(paths.collect::<BTreeSet<_>>())
}

/// Returns a diagnostic for each shared static that cannot work.
pub fn place(module: &Module) -> Vec<String> {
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

/// Puts read-only data in constant memory, nearest to the kernels first, for as long as it fits.
pub fn move_to_constant_memory(module: &Module) {
    let mut variables = Reach::of(module).globals;
    variables.retain(|global| !global.is_function() && !global.is_declaration());
    // Whatever the order, no more padding than this comes before it.
    let room_for = |variable: Value| {
        module.size_of(variable.value_type()) + u64::from(module.alignment_of(variable))
    };
    let is_in = |space| move |variable: &&Value| variable.ty().space() == Some(space);
    let taken = variables.iter().filter(is_in(Space::Constant)).copied().map(room_for).sum();
    let mut free = CONSTANT_BYTES.saturating_sub(taken);
    for &variable in variables.iter().filter(is_in(Space::Generic)).collect::<Vec<_>>() {
        if variable.is_immutable()
            && globals_named_by(variable).is_empty()
            && room_for(variable) <= free
        {
            free -= room_for(variable);
            relocate(module, variable, Space::Constant);
        }
    }
}

/// Places the read-only data that is left after optimisation.
pub fn move_to_global_memory(module: &Module) {
    for variable in module.variables() {
        if variable.ty().space() == Some(Space::Generic) {
            relocate(module, variable, Space::Global);
        }
    }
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

fn relocate(module: &Module, variable: Value, space: Space) -> Value {
    let moved = module.add_variable(variable.value_type(), space);
    moved.set_linkage(variable.linkage());
    moved.set_alignment(module.alignment_of(variable));
    moved.set_immutable(variable.is_immutable());
    if space == Space::Constant {
        // `validate` reads it.
        moved.set_section(&variable.section());
    }
    if let Some(initializer) = variable.initializer() {
        moved.set_initializer(initializer);
    }
    let name = variable.name();
    variable.replace_uses_with(moved.to_generic());
    variable.delete();
    moved.set_name(&name);
    moved
}
