//! Generates each kernel's entry.
//!
//! The Rust ABI splits and packs arguments as it likes, so the entry is built from the descriptor
//! that `#[kernel]` records. It stores its parameters in memory and hands their addresses
//! to a caller that the macro also wrote; inlining then removes the detour.

use super::{closures, names};
use crate::{
    job::{Error, Instance, Item, Program},
    llvm::{Attribute, Builder, Module, Opcode, Place, Space, Type, Value, ValueKind},
    nvptx::{
        launch::{Launch, Launches},
        symbol,
    },
};
use warpkiln_abi::{
    instance::Piece,
    kernel::{self, Class, Param},
    symbols::{
        GENERIC_KERNEL, INSTANCE, KERNEL, KERNEL_BODY, KERNEL_CALLER, READ_ONLY, UNVERSIONED_KERNEL,
    },
};

/// `pieces` are a closure's.
fn ptx_params((param, pieces): &(Param, Vec<Piece>)) -> Vec<Type> {
    let pointer = Type::pointer(Space::Generic);
    match param.class {
        Class::Closure => closures::ptx_params(pieces),
        _ if param.size == 0 => vec![],
        Class::Integer => vec![Type::int(param.size as u32 * 8)],
        Class::Float => vec![if param.size == 4 { Type::f32() } else { Type::f64() }],
        Class::Pointer | Class::Bytes | Class::GridConstant => vec![pointer],
        Class::Slice => [vec![pointer], vec![Type::int(64); param.size as usize / 8 - 1]].concat(),
    }
}

/// A table that is all zeros has none.
pub fn words(table: Value) -> Vec<u64> {
    let bytes = table.initial_bytes().unwrap_or_default();
    bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect()
}

/// Returns whether there were any. They have no code until they are launched.
pub fn take_generic_kernels(module: &Module) -> bool {
    let markers = names::with_prefix(module.variables(), GENERIC_KERNEL);
    markers.into_iter().map(|(_, marker)| marker.delete()).count() > 0
}

/// A kernel as the macro has left it.
struct Parts {
    key: String,
    name: String,
    descriptor: Vec<u64>,
    caller: Value,
    body: Value,
    closures: Vec<Vec<Piece>>,
}

fn exported(module: &Module) -> Vec<Parts> {
    let descriptors = names::with_prefix(module.variables(), KERNEL);
    let names = names::choose(descriptors.iter().map(|(key, _)| &**key));
    let parts = |((key, table), name): ((String, Value), String)| {
        let [caller, body] = [KERNEL_CALLER, KERNEL_BODY].map(|prefix| part(module, prefix, &key));
        let descriptor = words(table);
        table.delete();
        Parts { key, name, descriptor, caller, body, closures: Vec::new() }
    };
    descriptors.into_iter().zip(names).map(parts).collect()
}

fn of_instance(module: &Module, instance: &Instance) -> Parts {
    let anchor = module.function(&instance.anchor).expect("the builder has found it");
    let marker =
        module.calls_of(INSTANCE).into_iter().find(|call| call.parent_function() == anchor);
    let table =
        marker.and_then(|marker| marker.operand(0).initializer()).expect("an anchor has its parts");
    let [descriptor, caller, body] = table.members()[..] else { panic!("there are three parts") };
    anchor.delete();
    let name = instance.name.clone();
    Parts {
        key: name.clone(),
        name,
        descriptor: words(descriptor),
        caller,
        body,
        closures: instance.closures(),
    }
}

pub fn generate(
    module: &Module,
    program: Option<&Program>,
) -> Result<(Launches, Vec<Item>), Error> {
    if !names::with_prefix(module.variables(), UNVERSIONED_KERNEL).is_empty() {
        return Err(Error::AbiVersion(0));
    }
    let all = match program {
        Some(program) => {
            program.instances.iter().map(|instance| of_instance(module, instance)).collect()
        }
        None => exported(module),
    };
    let (mut launches, mut kernels) = (Launches::new(), Vec::new());
    for Parts { key, name, descriptor, caller, body, closures } in all {
        let (bounds, params) = kernel::parse(&descriptor).ok_or_else(|| match descriptor.first() {
            Some(&warpkiln_abi::VERSION) => Error::Link(format!(
                "the descriptor of `{name}` is not one of version {} of Warpkiln's ABI, as it claims to be", warpkiln_abi::VERSION
            )),
            other => Error::AbiVersion(other.copied().unwrap_or(0)),
        })?;
        caller.set_name(&format!("{KERNEL_CALLER}{name}"));
        body.set_name(&format!("{KERNEL_BODY}{name}"));
        let mut closures = closures.into_iter();
        let with_pieces = |param: Param| {
            (
                param,
                matches!(param.class, Class::Closure)
                    .then(|| closures.next())
                    .flatten()
                    .unwrap_or_default(),
            )
        };
        let mut launch = Launch { bounds, grid_constants: Vec::new(), slices: Vec::new() };
        generate_entry(module, &name, &Vec::from_iter(params.map(with_pieces)), &mut launch);
        launches.insert(format!("{}{name}", symbol::KERNEL_ENTRY), launch);
        kernels.push(Item { key, name, layout: bounds.layout });
    }
    Ok((launches, kernels))
}

fn generate_entry(
    module: &Module,
    name: &str,
    layouts: &[(Param, Vec<Piece>)],
    launch: &mut Launch,
) {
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
    let mut address_of = |param @ (layout, pieces): &(Param, Vec<Piece>)| {
        let bytes = Type::int(8).array(layout.size);
        let own: Vec<_> = params.by_ref().take(ptx_params(param).len()).collect();
        match (layout.class, &own[..]) {
            (Class::Closure, _) => {
                return closures::assemble(entry, &builder, pieces, &own, &mut launch.slices);
            }
            (Class::Slice, &[(index, _), _]) => launch.slices.push(index),
            (Class::Bytes | Class::GridConstant, &[(index, param)]) => {
                entry.add(Place::Param(index), Attribute::by_value(bytes));
                entry.add(Place::Param(index), Attribute::number("align", layout.align));
                if matches!(layout.class, Class::Bytes) {
                    return param;
                }
                launch.grid_constants.push(index);
            }
            _ => {}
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
