//! Turns the formatting in panics and `print!` into direct calls.
//!
//! `core::fmt` interprets a template and calls through pointers. Left so, it would cost a kernel its
//! occupancy and its bounded stack, and keep each formatted variable in memory. But at any one site the
//! template and the pointers are constants. So the template is expanded, and whatever leads to a call
//! through a pointer is inlined, round by round, until the pointers have folded away.

mod region;
mod template;

pub use region::Region;

use crate::{
    llvm::{Builder, Linkage, Module, Opcode, Place, Type, Value, ValueKind},
    nvptx::symbol,
};
use std::collections::{BTreeMap, HashSet};
use template::Piece;
use warpkiln_abi::symbols::{self, HELPER, PANIC_STARTS, PRINT_ENDS, PRINT_STARTS};

const SIMPLIFY: &str = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,sroa";
/// A function this small is inlined regardless, as it may hide a pointer.
const SMALL_FUNCTION: usize = 40;
/// A region grows no further, in instructions, since a recursive value would never finish. Nearly all of
/// that is for options that turn out to be off: a derived `Debug` reaches 5,000, and ends at 25.
const LARGEST_PANIC: usize = 12_000;
const LARGEST_PRINT: usize = 20_000;
const MOST_ROUNDS: usize = 200;

/// Functions are kept by name, since inlining deletes some.
struct Flattener {
    /// Those that lead to a call through a pointer.
    dynamic: HashSet<String>,
    simplified: HashSet<String>,
    /// Those whose regions the last round left alone, with their number of regions.
    settled: HashSet<(String, usize)>,
}

pub fn flatten(module: &mut Module) {
    let (simplified, settled) = Default::default();
    let mut flattener = Flattener { dynamic: dynamic_functions(module), simplified, settled };
    for _ in 0..MOST_ROUNDS {
        if !flattener.round(module) {
            break;
        }
    }
    // What is left of a `print!` still works. A panic must not bring those costs back.
    for marker in module.calls_of(PANIC_STARTS) {
        let calls = Region::after(marker).calls.into_iter();
        calls.filter(|&call| flattener.is_left_over(call)).for_each(|call| cut_short(module, call));
    }
    for name in [PANIC_STARTS, PRINT_STARTS, PRINT_ENDS] {
        module.calls_of(name).into_iter().for_each(Value::erase);
    }
}

impl Flattener {
    /// Returns whether anything changed.
    fn round(&mut self, module: &mut Module) -> bool {
        let markers = || [PANIC_STARTS, PRINT_STARTS].map(|name| module.calls_of(name)).concat();
        let mut by_function = BTreeMap::<_, Vec<_>>::new();
        for marker in markers() {
            by_function.entry(marker.parent_function().name()).or_default().push(marker);
        }
        let mut changed = Vec::new();
        for (name, mut starts) in by_function {
            // Simplifying it as a callee, earlier in this round, may have erased its markers.
            if self.simplified.contains(&name) {
                starts = markers();
                starts.retain(|marker| marker.parent_function().name() == name);
            }
            let state = (name, starts.len());
            if !starts.is_empty() && !self.settled.contains(&state) {
                let before = changed.len();
                changed.extend(self.advance(module, &starts));
                if changed.len() == before {
                    self.settled.insert(state);
                }
            }
        }
        changed.sort();
        changed.dedup();
        module.run_passes("always-inline");
        module.run_passes_on(changed.iter().filter_map(|name| module.function(name)), SIMPLIFY);
        !changed.is_empty()
    }

    /// Takes the regions of one function a step further. Returns the functions that change.
    fn advance(&mut self, module: &Module, starts: &[Value]) -> Vec<String> {
        let (mut has_changed, mut needs_callers) = (false, false);
        for &marker in starts {
            let region = Region::after(marker);
            if region.size < if region.is_panic { LARGEST_PANIC } else { LARGEST_PRINT } {
                needs_callers |= region.calls.iter().any(|&call| self.is_left_over(call));
                for &call in &region.calls {
                    has_changed |= self.open(module, &region, call);
                }
            }
        }
        let function = starts[0].parent_function();
        if has_changed {
            return vec![function.name()];
        }
        // As `panic_fmt` does, it gets the template or the pointers from whoever calls it.
        let mut calls = function.calls();
        calls.retain(|&call| needs_callers && never_returns(function) && inline(call));
        calls.into_iter().map(|call| call.parent_function().name()).collect()
    }

    /// Returns whether the call will be gone.
    fn open(&mut self, module: &Module, region: &Region, call: Value) -> bool {
        let callee = call.callee();
        if !callee.is_function() || callee.is_declaration() || callee == region.function {
            return false;
        }
        if callee.name().starts_with(symbols::PANIC) {
            return false;
        }
        if never_returns(callee) {
            // A panic within a panic's own formatting.
            return region.is_panic.then(|| cut_short(module, call)).is_some();
        }
        if symbol::readable(callee) == "core::fmt::write" {
            return expand_template(module, call).is_some();
        }
        if let Some(substitute) = substitute(module, callee).filter(|_| region.is_panic) {
            let direct = Builder::before(call).call(substitute, &call.arguments());
            call.replace_with(direct);
            return inline(direct);
        }
        if self.simplified.insert(callee.name()) {
            module.run_passes_on([callee], SIMPLIFY);
        }
        let is_small = || {
            callee.instructions().len() < SMALL_FUNCTION && !callee.has(Place::Function, "noinline")
        };
        (self.dynamic.contains(&callee.name()) || is_small()) && inline(call)
    }

    fn is_left_over(&self, call: Value) -> bool {
        !call.callee().is_function() || self.dynamic.contains(&call.callee().name())
    }
}

fn never_returns(function: Value) -> bool {
    function.has(Place::Function, "noreturn")
}

/// Returns false if that has been tried.
fn inline(call: Value) -> bool {
    let is_new = !call.has(Place::Function, "alwaysinline");
    call.remove(Place::Function, "noinline");
    call.add_flags(&["alwaysinline"]);
    is_new
}

fn dynamic_functions(module: &Module) -> HashSet<String> {
    let is_indirect = |call: &Value| {
        call.is(Opcode::Call) && !call.callee().is_function() && call.inline_asm().is_none()
    };
    let (mut calls, mut dynamic) = (module.instructions(), HashSet::new());
    calls.retain(is_indirect);
    while let Some(call) = calls.pop() {
        let function = call.parent_function();
        // A panic is a region of its own.
        if !never_returns(function) && dynamic.insert(function.name()) {
            calls.extend(function.calls());
        }
    }
    dynamic
}

fn helper(module: &Module, name: &str) -> Value {
    module.function(name).expect("`cuda_std` defines it beside the markers")
}

/// `cuda_std`'s frugal version of a number's `fmt`. rustc's two manglings spell the path differently.
fn substitute(module: &Module, function: Value) -> Option<Value> {
    let path = symbol::readable(function);
    let within = path.strip_suffix(">::fmt")?;
    let (style, ty) = match within.split_once("<impl core::fmt::") {
        Some((_, rest)) => rest.split_once(" for ")?,
        None => within
            .strip_prefix('<')?
            .split_once(" as core::fmt::")
            .map(|(ty, style)| (style, ty))?,
    };
    module.function(&format!("{HELPER}{style}_{ty}"))
}

/// They are most of a small module, and would go through every round of inlining.
pub fn drop_unused_substitutes(module: &mut Module) {
    let wanted: HashSet<_> = module
        .functions()
        .into_iter()
        .filter_map(|function| substitute(module, function))
        .collect();
    let is_substitute = |name: String| {
        ["Display_", "Debug_"].iter().any(|style| name.starts_with(&format!("{HELPER}{style}")))
    };
    for unused in module
        .functions()
        .into_iter()
        .filter(|function| is_substitute(function.name()) && !wanted.contains(function))
    {
        unused.set_linkage(Linkage::Internal);
    }
    module.run_passes("globaldce");
}

/// Ends the panic's message here.
fn cut_short(module: &Module, call: Value) {
    Builder::before(call).call(helper(module, symbols::PANIC_CUT_SHORT), &[]);
    call.replace_with(if call.ty() == Type::void() { call } else { call.ty().undef() });
}

/// Replaces a call of `fmt::write` with one call for each piece, if its template is known.
fn expand_template(module: &Module, call: Value) -> Option<()> {
    let &[sink, vtable, template, arguments] = &call.arguments()[..] else { return None };
    let word = |number: u64| Type::int(64).constant(number);
    let builder = Builder::before(call);
    let write = |failed, name: &str, rest: &[Value]| {
        let arguments = [&[failed, sink, vtable], rest].concat();
        let call = builder.call(helper(module, name), &arguments);
        inline(call);
        call
    };
    let mut failed = Type::int(1).zero();
    if arguments.is(Opcode::IntToPtr) {
        // With no placeholders the template is the text, and this is twice its length, plus one.
        failed =
            write(failed, symbols::WRITE_TEXT, &[template, builder.lshr(arguments.operand(0), 1)]);
    } else {
        let is_known = template.kind() == ValueKind::Variable
            && template.is_immutable()
            && (arguments.is(Opcode::Alloca) || arguments.kind() == ValueKind::Variable);
        for piece in template::parse(&is_known.then(|| template.initial_bytes())??)? {
            failed = match piece {
                Piece::Text { start, length } => {
                    let text = builder.offset(template, word(start as u64));
                    write(failed, symbols::WRITE_TEXT, &[text, word(length as u64)])
                }
                Piece::Value(value) => {
                    let numbers: [u64; _] = [
                        value.argument.into(),
                        value.flags.into(),
                        value.width.into(),
                        value.precision.into(),
                        value.indirect.into(),
                    ];
                    write(
                        failed,
                        symbols::WRITE_VALUE,
                        &[&[arguments][..], &numbers.map(word)].concat(),
                    )
                }
            };
        }
    }
    call.replace_with(failed);
    Some(())
}
