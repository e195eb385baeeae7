//! Generates each kernel's entry.
//!
//! The Rust ABI splits and packs arguments as it likes, so the entry is built from the table of
//! layouts that `#[kernel]` records. It stores its parameters in memory and hands their addresses
//! to a caller that the macro also wrote; inlining then removes the detour.

use crate::{
    launch::{Launch, Launches},
    llvm::{Attribute, Builder, Module, Opcode, Place, Space, Type, Value, ValueKind},
    symbol,
};

/// Wraps a pointer to memory that nothing writes while the kernel runs, until `legalise` removes it.
pub const READ_ONLY_MARKER: &str = "__warpkiln_read_only";

/// One row of the table. `cuda_std::kernel_abi::Layout` is the other side.
struct Layout {
    class: Class,
    size: u64,
    align: u64,
}

#[derive(Clone, Copy)]
enum Class {
    Bytes,
    Integer,
    Float,
    Pointer,
    /// A pointer, then one length or more.
    Slice,
    /// A reference to a value that is passed whole. The size and alignment are the value's.
    GridConstant,
}

impl Layout {
    fn table(variable: Value) -> Vec<Self> {
        use Class::*;
        let classes = [Bytes, Integer, Float, Pointer, Slice, GridConstant];
        let row =
            |&[class, size, align]: &[u64; 3]| Self { class: classes[class as usize], size, align };
        words(variable).as_chunks().0.iter().map(row).collect()
    }

    fn ptx_params(&self) -> Vec<Type> {
        let pointer = Type::pointer(Space::Generic);
        match self.class {
            _ if self.size == 0 => vec![],
            Class::Integer => vec![Type::int(self.size as u32 * 8)],
            Class::Float => vec![if self.size == 4 { Type::f32() } else { Type::f64() }],
            Class::Pointer | Class::Bytes | Class::GridConstant => vec![pointer],
            Class::Slice => {
                [vec![pointer], vec![Type::int(64); self.size as usize / 8 - 1]].concat()
            }
        }
    }
}

/// A table that is all zeros has none.
fn words(table: Value) -> Vec<u64> {
    let bytes = table.initial_bytes().unwrap_or_default();
    bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect()
}

pub fn generate(module: &Module) -> Launches {
    let mut bounds = Launches::new();
    for (name, table) in named(module.variables(), symbol::KERNEL_BOUNDS) {
        bounds.insert(name, Launch::from_words(&words(table)));
        table.delete();
    }
    let launch_of = |(name, table): (String, Value)| {
        let grid_constants = generate_entry(module, &name, &Layout::table(table));
        table.delete();
        let launch = Launch { grid_constants, ..bounds.remove(&name).unwrap_or_default() };
        (format!("{}{name}", symbol::KERNEL_ENTRY), launch)
    };
    named(module.variables(), symbol::KERNEL_PARAMS).into_iter().map(launch_of).collect()
}

/// Those whose names start with `prefix`, each with the rest of its name, sorted.
fn named(globals: Vec<Value>, prefix: &str) -> Vec<(String, Value)> {
    let with_rest = |global: Value| Some((global.name().strip_prefix(prefix)?.to_owned(), global));
    let mut found: Vec<_> = globals.into_iter().filter_map(with_rest).collect();
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found
}

/// Returns the positions of the grid constants.
fn generate_entry(module: &Module, name: &str, layouts: &[Layout]) -> Vec<usize> {
    let types: Vec<_> = layouts.iter().flat_map(Layout::ptx_params).collect();
    let entry = module.add_function(
        &format!("{}{name}", symbol::KERNEL_ENTRY),
        Type::function(Type::void(), &types),
    );
    entry.make_kernel();
    entry.add_flags(&["nounwind"]);
    let builder = Builder::at_end(entry.append_block());
    let mut params = entry.params().into_iter().enumerate();
    let mut grid_constants = Vec::new();
    let mut address_of = |layout: &Layout| {
        let bytes = Type::int(8).array(layout.size);
        let own: Vec<_> = params.by_ref().take(layout.ptx_params().len()).collect();
        if let (Class::Bytes | Class::GridConstant, &[(index, param)]) = (layout.class, &own[..]) {
            entry.add(Place::Param(index), Attribute::by_value(bytes));
            entry.add(Place::Param(index), Attribute::number("align", layout.align));
            if matches!(layout.class, Class::Bytes) {
                return param;
            }
            grid_constants.push(index);
        }
        let slot = builder.alloca(Type::int(8).array(layout.size.clamp(8, 32)));
        slot.set_alignment(layout.align.max(8) as u32);
        for ((_, param), offset) in own.into_iter().zip((0u32..).step_by(8)) {
            builder.store(param, builder.offset(slot, Type::int(64).constant(offset)));
        }
        slot
    };
    let addresses: Vec<_> = layouts.iter().map(&mut address_of).collect();
    let caller = part(module, symbol::KERNEL_CALLER, name);
    caller.add_flags(&["alwaysinline"]);
    builder.ret(builder.call(caller, &addresses));
    grid_constants
}

/// Carries what rustc promises about the body's pointers out to the entry, then frees the body to be
/// inlined.
pub fn forward_promises(module: &Module) {
    for (name, entry) in named(module.functions(), symbol::KERNEL_ENTRY) {
        let body = part(module, symbol::KERNEL_BODY, &name);
        let calls = body.calls();
        for &site in calls.iter().chain([&body]) {
            site.remove(Place::Function, "noinline");
            for index in 0..body.params().len() {
                // Every thread gets the same `&mut T`, so it is not unique as rustc assumes.
                if !body.is_read_only_param(index) {
                    site.remove(Place::Param(index), "noalias");
                }
            }
        }
        for call in calls.into_iter().filter(|call| call.parent_function() == entry) {
            call.add_flags(&["alwaysinline"]);
            for (index, argument) in call.arguments().into_iter().enumerate() {
                forward(module, entry, call, index, argument);
            }
        }
    }
}

fn forward(module: &Module, entry: Value, call: Value, index: usize, argument: Value) {
    let body = call.callee();
    if argument.kind() == ValueKind::Argument {
        let position =
            entry.params().iter().position(|&param| param == argument).expect("the entry's own");
        if entry.by_value_type(position).is_none() {
            let promises =
                ["noalias", "readonly", "nonnull", "noundef", "align", "dereferenceable"];
            entry.copy_attributes(Place::Param(position), body, Place::Param(index), &promises);
        }
    } else if argument.is(Opcode::Load) && body.is_read_only_param(index) {
        // A reference inside a struct parameter has nowhere to carry an attribute.
        let marker =
            module.declare(READ_ONLY_MARKER, Type::function(argument.ty(), &[argument.ty()]));
        marker.make_pure();
        call.set_operand(index as u32, Builder::before(call).call(marker, &[argument]));
    }
}

fn part(module: &Module, prefix: &str, kernel: &str) -> Value {
    module.function(&format!("{prefix}{kernel}")).expect("`#[kernel]` defines every part")
}
