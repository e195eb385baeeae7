//! Tells whether an edit to a program has changed the code that its kernels reach.

use crate::{job::Program, llvm::Module, nvptx::symbol};
use std::hash::{DefaultHasher, Hash, Hasher};

/// With `has_lines`, code that has only moved counts as changed too.
pub fn fingerprint(module: &Module, program: &Program, has_lines: bool) -> u64 {
    let (mut copy, mut hasher) = (Module::empty_like(module), DefaultHasher::new());
    let original =
        Module::read_lazily(&module.to_bitcode()).expect("LLVM reads what it has written");
    copy.link(original).expect("there is nothing to clash with");
    if !has_lines {
        // Symbols, the names of data and the places of `asm!` all have numbers that count through host code too.
        for global in copy.definitions() {
            let name = global.name();
            program.instances.iter().position(|instance| instance.anchor == name).hash(&mut hasher);
            if let Some(path) = symbol::demangled(&name) {
                symbol::without_numbers(&path).hash(&mut hasher);
                global.set_name("");
            }
        }
        copy.run_passes("strip");
        copy.instructions()
            .into_iter()
            .for_each(|instruction| instruction.remove_metadata("srcloc"));
    }
    copy.to_bitcode().hash(&mut hasher);
    hasher.finish()
}
