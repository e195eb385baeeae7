//! Guards the stack, and tells a failed allocation whose it was.
//!
//! Both need a value for each thread, and PTX has no thread-local storage. So the functions that lead to either
//! get two more parameters: the lowest address that the stack may reach, and the latest call in the user's code.
//!
//! ```llvm
//! define i32 @walk(i32 %n)                  define i32 @walk(i32 %n, i32 %floor, ptr %site)
//!                                             call void @stack_check(i32 %floor, i32 96, ptr @line_7, ...)
//!   call i32 @walk(i32 %next)                 call i32 @walk(i32 %next, i32 %floor, ptr @line_7)
//! ```
//!
//! The check is in the caller, since a function writes to its frame before its first instruction.

use super::sites::Sites;
use crate::{
    analysis::{reachability::Reach, stack::Stacks},
    job::Job,
    llvm::{Builder, Linkage, Module, Opcode, Place, Space, Type, Value},
    nvptx::symbol,
};
use std::collections::{HashMap, HashSet};
use warpkiln_abi::{
    runtime::{DEFAULT_STACK_BYTES, limit_for_stack},
    symbols::{CALL_SITE, STACK_CHECK, STACK_ENTER},
};

/// Recursion gets room for this many of its largest frame, within the bytes below. A sort needs one for each halving.
const RECURSIVE_FRAMES: u64 = 16;
/// The driver reserves the limit for every thread that the GPU can hold: 8 KiB is 2 GiB on an H100.
const RECURSION_BYTES: (u64, u64) = (8 << 10, 32 << 10);

/// What the passes after this one read of a function.
const KEPT_ATTRIBUTES: [&str; 9] = [
    "convergent",
    "noinline",
    "alwaysinline",
    "inlinehint",
    "optsize",
    "minsize",
    "noreturn",
    "cold",
    "willreturn",
];

/// Returns the stack limit that the module needs, or 0 if the default will do.
pub fn thread(module: &Module, job: &Job) -> u64 {
    let mut functions = Reach::of(module).globals;
    functions.retain(|global| global.is_function());
    let stacks = Stacks::of(module);
    let guards = Guards::plan(module, &stacks, &functions);
    let markers = module.calls_of(CALL_SITE);
    let users = guards.calls.keys().chain(&markers).map(|call| call.parent_function());
    let (mut sites, takers) =
        (Sites::new(module, job), Takers::rewrite(module, &functions, users.collect()));

    let mut guard = Guard { module, names: HashMap::new() };
    for &function in &takers.functions {
        let instructions = function.instructions();
        let [floor, inherited] = match (function.is_local(), &function.params()[..]) {
            (true, &[.., floor, site]) => [floor, site],
            _ => {
                let (site, mut floor) = (sites.start_of(function), Type::int(32).zero());
                if guards.kernels.contains(&function) {
                    let need = stacks.need(function);
                    let first = instructions
                        .iter()
                        .find(|each| !each.is(Opcode::Alloca))
                        .expect("a terminator");
                    floor = guard.inline(*first, STACK_ENTER, &[]);
                    guard.check(*first, floor, need.bounded - need.frame, site);
                }
                [floor, site]
            }
        };
        for call in instructions.into_iter().filter(|each| each.is(Opcode::Call)) {
            let (is_marker, takes) = (markers.contains(&call), takers.is_entered_by(call));
            let needed = guards.calls.get(&call);
            if is_marker || takes || needed.is_some() {
                let site = sites.in_own_code(call).unwrap_or(inherited);
                needed.inspect(|&&needed| guard.check(call, floor, needed, site));
                if is_marker {
                    call.replace_with(site);
                } else if takes {
                    pass_context(call, [floor, site]);
                }
            }
        }
    }
    guards.limit
}

/// Where the stack is checked.
#[derive(Default)]
struct Guards {
    kernels: HashSet<Value>,
    /// Each with the bytes that it needs before the next check.
    calls: HashMap<Value, u64>,
    limit: u64,
}

impl Guards {
    fn plan(module: &Module, stacks: &Stacks, functions: &[Value]) -> Self {
        let (mut guards, mut guarded) = (Self::default(), HashSet::new());
        // Only a crate without `cuda_std` lacks the helpers.
        for &kernel in functions
            .iter()
            .filter(|each| each.is_kernel() && module.function(STACK_CHECK).is_some())
        {
            let need = stacks.need(kernel);
            if need.recursive_frame > 0 || need.is_unbounded && need.chain > DEFAULT_STACK_BYTES {
                let recursion = match need.recursive_frame {
                    0 => DEFAULT_STACK_BYTES,
                    frame => (RECURSIVE_FRAMES * frame).clamp(RECURSION_BYTES.0, RECURSION_BYTES.1),
                };
                guards.limit = guards
                    .limit
                    .max(limit_for_stack(need.chain + recursion).next_multiple_of(1024));
                guards.kernels.insert(kernel);
                guarded.extend(stacks.graph.reached_from(kernel));
            }
        }
        for &call in guarded.iter().flat_map(|&function| stacks.graph.calls_in(function)) {
            let targets = stacks.graph.targets(call);
            if !call.callee().is_function() || stacks.need(call.callee()).is_unbounded {
                let needed = targets.iter().map(|&target| stacks.need(target).bounded).max();
                guards.calls.insert(call, needed.unwrap_or(0));
                // Inlined, its variables would be in the caller's frame before the check.
                for site in targets.into_iter().chain([call]) {
                    site.remove(Place::Function, "alwaysinline");
                    site.add_flags(&["noinline"]);
                }
            }
        }
        guards
    }
}

struct Guard<'a> {
    module: &'a Module,
    /// Each function's path, as data.
    names: HashMap<Value, Value>,
}

impl Guard<'_> {
    fn check(&mut self, before: Value, floor: Value, needed: u64, site: Value) {
        let path = symbol::readable(before.parent_function());
        let name = *self
            .names
            .entry(before.parent_function())
            .or_insert_with(|| self.module.add_data(path.as_bytes()));
        let length = Type::int(64).constant(path.len() as u64);
        self.inline(before, STACK_CHECK, &[floor, bytes(needed), site, name, length]);
    }

    fn inline(&self, before: Value, helper: &str, arguments: &[Value]) -> Value {
        let call = Builder::before(before)
            .call(self.module.function(helper).expect("`cuda_std` has both"), arguments);
        call.add_flags(&["alwaysinline"]);
        call
    }
}

fn bytes(count: u64) -> Value {
    Type::int(32).constant(count.min(i32::MAX as u64))
}

/// The functions that have a context. One that the host can name makes its own, and the rest take the caller's.
struct Takers {
    /// In the order that they were given in.
    functions: Vec<Value>,
    with_params: HashSet<Value>,
    /// Whether any that takes it can be called through a pointer. Then all such functions do, since Rust lets a
    /// pointer's type differ from its target's.
    through_pointers: bool,
}

impl Takers {
    /// Gives the parameters to `pending`, and to all that lead to them. Calls are left for the caller to mend.
    fn rewrite(module: &Module, functions: &[Value], mut pending: Vec<Value>) -> Self {
        let (mut wanted, mut through_pointers) = (HashSet::new(), false);
        while let Some(function) = pending.pop() {
            if wanted.insert(function) && function.is_local() {
                pending.extend(function.calls().into_iter().map(Value::parent_function));
                if function.is_address_taken() && !std::mem::replace(&mut through_pointers, true) {
                    let is_involved = |other: &&Value| {
                        other.is_local() && other.is_address_taken()
                            || other.instructions().into_iter().any(is_indirect_call)
                    };
                    pending.extend(functions.iter().filter(is_involved));
                }
            }
        }
        let mut takers =
            Self { functions: Vec::new(), with_params: HashSet::new(), through_pointers };
        for &function in functions {
            if wanted.contains(&function) && function.is_local() {
                let extended = with_context(module, function);
                takers.with_params.insert(extended);
                takers.functions.push(extended);
                continue;
            }
            takers.functions.extend(wanted.contains(&function).then_some(function));
            if through_pointers && function.is_address_taken() {
                point_at_wrapper(module, function);
            }
        }
        takers
    }

    fn is_entered_by(&self, call: Value) -> bool {
        self.with_params.contains(&call.callee()) || self.through_pointers && is_indirect_call(call)
    }
}

fn is_indirect_call(call: Value) -> bool {
    call.is(Opcode::Call) && !call.callee().is_function() && call.inline_asm().is_none()
}

fn extended(ty: Type) -> Type {
    let (result, params) = ty.signature();
    Type::function(result, &[params, vec![Type::int(32), Type::pointer(Space::Generic)]].concat())
}

fn with_context(module: &Module, old: Value) -> Value {
    let new = module.add_function("", extended(old.value_type()));
    new.set_linkage(old.linkage());
    new.copy_attributes(Place::Function, old, Place::Function, &KEPT_ATTRIBUTES);
    new.take_body(old);
    for (index, (from, to)) in old.params().into_iter().zip(new.params()).enumerate() {
        new.copy_attributes(
            Place::Param(index),
            old,
            Place::Param(index),
            &["noalias", "readonly", "captures"],
        );
        from.replace_uses_with(to);
    }
    old.give_place_to(new);
    new
}

/// For a function whose signature is not ours to change.
fn point_at_wrapper(module: &Module, function: Value) {
    let (wrapper, direct) =
        (module.add_function("wrapper", extended(function.value_type())), function.calls());
    wrapper.set_linkage(Linkage::Internal);
    function.replace_uses_with(wrapper);
    direct.into_iter().for_each(|call| call.set_operand(call.arguments().len() as u32, function));
    let builder = Builder::at_end(wrapper.append_block());
    builder.ret(builder.call(function, &wrapper.params()[..function.params().len()]));
}

fn pass_context(call: Value, context: [Value; 2]) {
    let arguments = [&call.arguments()[..], &context].concat();
    let new = Builder::before(call).call_as(extended(call.call_type()), call.callee(), &arguments);
    new.copy_attributes(Place::Function, call, Place::Function, &["convergent"]);
    call.replace_with(new);
}
