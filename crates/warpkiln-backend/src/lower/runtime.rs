//! Fills in the statics through which the host serves a module, and drops those that it can do without.

use crate::{
    job::Options,
    llvm::{Linkage, Module, Space, Value},
};
use warpkiln_abi::{
    VERSION,
    runtime::{DEFAULT_HEAP_BYTES, DEFAULT_STACK_BYTES, Runtime},
    symbols::{PANIC_RECORD, RUNTIME},
};

/// Room for a few small collections, after the allocator's own overhead. On an H100 it comes to 528 MiB.
const HEAP_BYTES_PER_THREAD: u64 = 2 << 10;

/// `stack_limit` is what the module needs by our estimate, or 0.
pub fn record_needs(module: &Module, options: &Options, stack_limit: u64) {
    let named = |name| module.variables().into_iter().find(|variable| variable.name() == name);
    // The host looks for these two, so the optimiser has kept them regardless.
    named(PANIC_RECORD).into_iter().filter(|&record| record.is_unused()).for_each(Value::delete);
    let Some(placeholder) = named(RUNTIME) else { return };

    let [allocates, prints] = ["malloc", "vprintf"].map(|name| module.function(name).is_some());
    let heap_wanted = options.heap_size.filter(|_| allocates);
    let stack_wanted = options.stack_size.unwrap_or(stack_limit);
    if !allocates && stack_wanted == 0 && placeholder.is_unused() {
        return placeholder.delete();
    }
    let runtime = Runtime {
        version: VERSION,
        stack_wanted,
        heap_wanted: heap_wanted.unwrap_or(0),
        heap_wanted_per_thread: if allocates && heap_wanted.is_none() {
            HEAP_BYTES_PER_THREAD
        } else {
            0
        },
        prints: prints.into(),
        // Whoever states a size and loads the module by other means has to set it too.
        stack_limit: options.stack_size.unwrap_or(DEFAULT_STACK_BYTES),
        heap_limit: heap_wanted.unwrap_or(DEFAULT_HEAP_BYTES),
        print_queue: 0,
    };
    let value = Value::bytes(&runtime.to_bytes());
    let variable = module.add_variable(value.ty(), Space::Global);
    variable.set_initializer(value);
    variable.set_alignment(align_of::<Runtime>() as u32);
    variable.set_linkage(Linkage::External);
    variable.set_externally_initialized(true);
    placeholder.give_place_to(variable);
}
