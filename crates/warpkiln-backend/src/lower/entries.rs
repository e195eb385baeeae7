//! Generates each kernel's entry.
//!
//! The Rust ABI splits and packs arguments as it likes, so the entry is built from the descriptor
//! that `#[kernel]` records. It stores its parameters in memory and hands their addresses
//! to a caller that the macro also wrote; inlining then removes the detour.

use super::names;
use crate::{
    job::{Error, Item},
    llvm::{Attribute, Builder, Module, Opcode, Place, Space, Type, Value, ValueKind},
    nvptx::{
        launch::{Launch, Launches},
        symbol,
    },
};
use warpkiln_abi::{
    kernel::{self, Class, Param},
    symbols::{KERNEL, KERNEL_BODY, KERNEL_CALLER, READ_ONLY, UNVERSIONED_KERNEL},
};

fn ptx_params(param: &Param) -> Vec<Type> {
    let pointer = Type::pointer(Space::Generic);
    match param.class {
        _ if param.size == 0 => vec![],
        Class::Integer => vec![Type::int(param.size as u32 * 8)],
        Class::Float => vec![if param.size == 4 { Type::f32() } else { Type::f64() }],
        Class::Pointer | Class::Bytes | Class::GridConstant => vec![pointer],
        Class::Slice => [vec![pointer], vec![Type::int(64); param.size as usize / 8 - 1]].concat(),
    }
}

fn slices_among(params: &[Param]) -> Vec<usize> {
    let positions = params
        .iter()
        .scan(0, |next, param| Some(std::mem::replace(next, *next + ptx_params(param).len())));
    let is_slice = |param: &Param| matches!(param.class, Class::Slice) && param.size == 16;
    params
        .iter()
        .zip(positions)
        .filter(|(param, _)| is_slice(param))
        .map(|(_, position)| position)
        .collect()
}

/// A table that is all zeros has none.
pub fn words(table: Value) -> Vec<u64> {
    let bytes = table.initial_bytes().unwrap_or_default();
    bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect()
}

pub fn generate(module: &Module) -> Result<(Launches, Vec<Item>), Error> {
    if !names::with_prefix(module.variables(), UNVERSIONED_KERNEL).is_empty() {
        return Err(Error::AbiVersion(0));
    }
    let descriptors = names::with_prefix(module.variables(), KERNEL);
    let names = names::choose(descriptors.iter().map(|(key, _)| &**key));
    let (mut launches, mut kernels) = (Launches::new(), Vec::new());
    for ((key, descriptor), name) in descriptors.into_iter().zip(names) {
        let words = words(descriptor);
        let (bounds, params) = kernel::parse(&words).ok_or_else(|| match words.first() {
            Some(&warpkiln_abi::VERSION) => Error::Link(format!(
                "the descriptor of `{name}` is not one of version {} of Warpkiln's ABI, as it claims to be", warpkiln_abi::VERSION
            )),
            other => Error::AbiVersion(other.copied().unwrap_or(0)),
        })?;
        descriptor.delete();
        for prefix in [KERNEL_BODY, KERNEL_CALLER] {
            part(module, prefix, &key).set_name(&format!("{prefix}{name}"));
        }
        let params = Vec::from_iter(params);
        let (grid_constants, slices) =
            (generate_entry(module, &name, &params), slices_among(&params));
        launches.insert(
            format!("{}{name}", symbol::KERNEL_ENTRY),
            Launch { bounds, grid_constants, slices },
        );
        kernels.push(Item { key, name, layout: bounds.layout });
    }
    if kernels.is_empty() { Err(Error::NoKernels) } else { Ok((launches, kernels)) }
}

/// Returns the positions of the grid constants.
fn generate_entry(module: &Module, name: &str, layouts: &[Param]) -> Vec<usize> {
    let types: Vec<_> = layouts.iter().flat_map(ptx_params).collect();
    let entry = module.add_function(
        &format!("{}{name}", symbol::KERNEL_ENTRY),
        Type::function(Type::void(), &types),
    );
    entry.make_kernel();
    entry.add_flags(&["nounwind"]);
    // Otherwise the optimiser would freeze them, which hides what is known of them.
    (0..types.len()).for_each(|index| entry.add(Place::Param(index), Attribute::flag("noundef")));
    let builder = Builder::at_end(entry.append_block());
    let mut params = entry.params().into_iter().enumerate();
    let mut grid_constants = Vec::new();
    let mut address_of = |layout: &Param| {
        let bytes = Type::int(8).array(layout.size);
        let own: Vec<_> = params.by_ref().take(ptx_params(layout).len()).collect();
        if let (Class::Bytes | Class::GridConstant, &[(index, param)]) = (layout.class, &own[..]) {
            entry.add(Place::Param(index), Attribute::by_value(bytes));
            entry.add(Place::Param(index), Attribute::number("align", layout.align));
            if matches!(layout.class, Class::Bytes) {
                return param;
            }
            grid_constants.push(index);
        }
        let slot = builder.alloca(Type::int(8).array(if matches!(layout.class, Class::Slice) {
            layout.size
        } else {
            8
        }));
        slot.set_alignment(layout.align.max(8) as u32);
        for ((_, param), offset) in own.into_iter().zip((0u32..).step_by(8)) {
            builder.store(param, builder.offset(slot, Type::int(64).constant(offset)));
        }
        slot
    };
    let addresses: Vec<_> = layouts.iter().map(&mut address_of).collect();
    let caller = part(module, KERNEL_CALLER, name);
    caller.add_flags(&["alwaysinline"]);
    builder.ret(builder.call(caller, &addresses));
    grid_constants
}

/// Carries what rustc promises about the body's pointers out to the entry, then frees the body to be
/// inlined.
pub fn forward_promises(module: &Module) {
    for (name, entry) in names::with_prefix(module.functions(), symbol::KERNEL_ENTRY) {
        let body = part(module, KERNEL_BODY, &name);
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
        let marker = module.declare(READ_ONLY, Type::function(argument.ty(), &[argument.ty()]));
        marker.make_pure();
        call.set_operand(index as u32, Builder::before(call).call(marker, &[argument]));
    }
}

fn part(module: &Module, prefix: &str, kernel: &str) -> Value {
    module.function(&format!("{prefix}{kernel}")).expect("`#[kernel]` defines every part")
}
