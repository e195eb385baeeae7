//! What refers to what, starting from the kernels.

use crate::{
    llvm::{Module, Value, ValueKind},
    nvptx::symbol::HOST_STATIC,
};
use std::collections::{HashMap, hash_map::Entry};

/// The globals that some roots lead to, nearest first.
pub struct Reach {
    pub globals: Vec<Value>,
    /// The instruction, or the variable, that first referred to each. Roots have none.
    referrers: HashMap<Value, Option<Value>>,
}

impl Reach {
    /// From the kernels and exported statics. The order depends on their names and on the code, not
    /// on symbol hashes, which vary with the project's path.
    pub fn of(module: &Module) -> Self {
        let mut roots = module.definitions();
        // One of the host's statics is to be found through the kernel that uses it.
        roots.retain(|global| !global.is_local() && !global.name().starts_with(HOST_STATIC));
        roots.sort_by_cached_key(|root| (!root.is_kernel(), root.name()));
        Self::from_roots(roots)
    }

    pub fn from_roots(mut globals: Vec<Value>) -> Self {
        let mut referrers: HashMap<_, _> = globals.iter().map(|&root| (root, None)).collect();
        let mut next = 0;
        while let Some(&global) = globals.get(next) {
            next += 1;
            let sites = if global.is_function() { global.instructions() } else { vec![global] };
            for site in sites {
                for target in globals_named_by(site) {
                    if let Entry::Vacant(entry) = referrers.entry(target) {
                        entry.insert(Some(site));
                        globals.push(target);
                    }
                }
            }
        }
        Self { globals, referrers }
    }

    /// An instruction or a global, then each instruction and global on the way back to a root.
    pub fn path_from(&self, start: Value) -> Vec<Value> {
        let step = |value: &Value| match value.kind() {
            ValueKind::Instruction => Some(value.parent_function()),
            _ => *self.referrers.get(value)?,
        };
        std::iter::successors(Some(start), step).collect()
    }
}

/// The globals in an instruction's operands, or in a variable's initialiser.
pub fn globals_named_by(site: Value) -> Vec<Value> {
    fn collect(value: Value, found: &mut Vec<Value>) {
        match value.kind() {
            ValueKind::Function | ValueKind::Variable => found.push(value),
            ValueKind::Instruction => {}
            _ => value.operands().into_iter().for_each(|operand| collect(operand, found)),
        }
    }
    let mut found = Vec::new();
    let values =
        if site.is_global() { site.initializer().into_iter().collect() } else { site.operands() };
    values.into_iter().for_each(|value| collect(value, &mut found));
    found
}
