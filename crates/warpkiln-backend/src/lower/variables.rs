//! Keeps the variables of the user's own functions where a debugger can read them. Other code is optimised as usual.
//!
//! ```llvm
//! %x = alloca [4 x i8]                        %x = alloca [4 x i8]
//!   #dbg_declare(ptr %x, !7, ...)             call void @__warpkiln_variable(ptr %x, i32 0)
//! ```

use super::sites::Sites;
use crate::{
    job::Job,
    llvm::{Builder, DebugNode, Declaration, Module, Opcode, Place, Space, Type, Value},
    nvptx::{
        symbol::{BORROWABLE_COPY, KERNEL_ENTRY, readable},
        variables::{MARKER, Variable, Variables},
    },
};
use std::iter::successors;
use warpkiln_abi::symbols::{KERNEL_BODY, KERNEL_CALLER, PREFIX};

pub fn pin(module: &Module, job: &Job) -> Variables {
    let (mut variables, mut sites) = (Variables::default(), Sites::new(module, job));
    let marker = module.declare(
        MARKER,
        Type::function(Type::void(), &[Type::pointer(Space::Generic), Type::int(32)]),
    );
    // Two that were merged would have no one variable.
    marker.add_flags(&["nounwind", "willreturn", "nomerge"]);
    for function in module.definitions().into_iter().filter(|global| global.is_function()) {
        let (name, Some(subprogram)) = (function.name(), function.subprogram()) else { continue };
        if let Some(kernel) = name.strip_prefix(KERNEL_BODY) {
            variables.kernels.insert(
                format!("{KERNEL_ENTRY}{kernel}"),
                as_written(function).unwrap_or(subprogram),
            );
        }
        // With MIR's optimisations rustc inlines these, and `lower/formatting` must see what they make.
        if ["core::fmt::rt::", "core::fmt::Arguments"]
            .iter()
            .any(|start| readable(function).trim_start_matches('<').starts_with(start))
        {
            function.remove(Place::Function, "noinline");
            function.add_flags(&["alwaysinline"]);
        }
        if name.starts_with(KERNEL_CALLER) || !sites.is_own(&subprogram.frame()) {
            continue;
        }
        if !function.has(Place::Function, "alwaysinline") {
            function.add_flags(&["noinline"]);
        }
        for instruction in function.instructions() {
            for declaration in instruction.declarations() {
                let Some((slot, is_reference)) = slot_of(module, instruction, &declaration) else {
                    continue;
                };
                let index = Type::int(32).constant(variables.all.len() as u32);
                Builder::before(instruction)
                    .call(marker, &[slot, index])
                    .set_location(declaration.location);
                variables.all.push(Variable { node: declaration.variable, is_reference });
            }
        }
    }
    // Without these, a variable shares its place with no other.
    let slots = marker.calls().into_iter().map(|call| call.operand(0));
    let mut uses =
        Vec::from_iter(std::collections::HashSet::<Value>::from_iter(slots.flat_map(Value::users)));
    uses.retain(|user| user.intrinsic().is_some_and(|name| name.starts_with("lifetime.")));
    uses.into_iter().for_each(Value::erase);
    variables
}

/// An instance's body is a function that `#[kernel]` has written. Returns the generic one that it calls, or has inlined.
fn as_written(body: Value) -> Option<DebugNode> {
    body.subprogram().filter(|own| own.frame().function.starts_with(PREFIX))?;
    let inner = |instruction: Value| match instruction.location()?.scopes().iter().nth_back(1) {
        Some((scope, ..)) => scope.subprogram(),
        None => instruction
            .is(Opcode::Call)
            .then(|| instruction.callee())
            .filter(|callee| callee.is_function())?
            .subprogram(),
    };
    body.instructions()
        .into_iter()
        .filter_map(inner)
        .find(|own| !own.frame().is_in_standard_library())
}

/// Its `alloca`, and whether that holds only its address. A debugger takes a variable to be in local memory, so one that
/// lies elsewhere, such as a large argument or what a closure has captured, becomes a reference.
fn slot_of(module: &Module, before: Value, declaration: &Declaration) -> Option<(Value, bool)> {
    let Declaration { address, variable, steps, .. } = declaration;
    if is_for_formatting(*variable) || address.ty().space().is_none() || address.is_constant() {
        return None;
    } else if address.is(Opcode::Alloca) && steps.is_empty() {
        return (module.size_of(address.element_type()) > 0).then_some((*address, false));
    }
    let (builder, pointer, mut steps) =
        (Builder::before(before), Type::pointer(Space::Generic), steps.iter());
    // With no line, this code counts as the function's prologue, and so has run when a breakpoint there is hit.
    builder.forget_location();
    let mut address = *address;
    while let Some(step) = steps.next() {
        address = match &**step {
            "DW_OP_deref" => builder.load(pointer, address),
            "DW_OP_plus_uconst" => {
                builder.offset(address, Type::int(64).constant(steps.next()?.parse::<u64>().ok()?))
            }
            _ => return None,
        };
    }
    let slot = Builder::before(before.parent_function().instructions()[0]).alloca(pointer);
    builder.store(address, slot);
    Some((slot, true))
}

/// `lower/formatting` has to follow the pointers in these, and could not once they were in memory.
fn is_for_formatting(variable: DebugNode) -> bool {
    let mut types = successors(variable.fields().node("type"), |ty| ty.fields().node("baseType"));
    types.any(|ty| {
        let path =
            Vec::from_iter(ty.scopes().filter_map(|scope| scope.get("name").map(String::from)));
        path.ends_with(&["\"fmt\"".into(), "\"core\"".into()])
            || path.iter().any(|name| name.contains("core::fmt::"))
    })
}

/// Has LLVM's optimiser leave the user's functions alone.
pub fn protect(module: &Module, job: &Job, variables: &Variables) {
    let mut sites = Sites::new(module, job);
    for function in module.definitions().into_iter().filter(|global| global.is_function()) {
        let subprogram = function.subprogram().or(variables.kernels.get(&function.name()).copied());
        // Validation can tell that a reference to a local static stays in its thread only once the code is optimised.
        if function.instructions().into_iter().any(|each| each.name().starts_with(BORROWABLE_COPY))
        {
            let markers = module.calls_of(MARKER).into_iter();
            markers.filter(|marker| marker.parent_function() == function).for_each(Value::erase);
        } else if subprogram.is_some_and(|own| sites.is_own(&own.frame())) {
            ["alwaysinline", "optsize", "minsize"]
                .iter()
                .for_each(|name| function.remove(Place::Function, name));
            function.add_flags(&["optnone", "noinline"]);
        }
    }
}

/// The legaliser's passes must run on them too.
pub fn release(module: &Module) {
    for function in module.functions() {
        function.remove(Place::Function, "optnone");
        if function.is_kernel() {
            function.remove(Place::Function, "noinline");
        }
    }
}
