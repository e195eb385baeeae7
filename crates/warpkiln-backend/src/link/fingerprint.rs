//! Tells whether an edit to a program has changed the code that its kernels reach.

use crate::llvm::Module;
use std::hash::{DefaultHasher, Hash, Hasher};

/// With `has_lines`, code that has only moved counts as changed too.
pub fn fingerprint(module: &Module, has_lines: bool) -> u64 {
    let mut copy = Module::empty_like(module);
    let original =
        Module::read_lazily(&module.to_bitcode()).expect("LLVM reads what it has written");
    copy.link(original).expect("there is nothing to clash with");
    if !has_lines {
        // Both the local names and the places of `asm!` are numbered through the whole crate.
        copy.run_passes("strip");
        copy.instructions()
            .into_iter()
            .for_each(|instruction| instruction.remove_metadata("srcloc"));
    }
    let mut hasher = DefaultHasher::new();
    copy.to_bitcode().hash(&mut hasher);
    hasher.finish()
}
