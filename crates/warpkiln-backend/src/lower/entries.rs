//! Generates each kernel's entry.
//!
//! The Rust ABI splits and packs arguments as it likes, so the entry is built from the table of
//! layouts that `#[kernel]` records. It stores its parameters in memory and hands their addresses
//! to a caller that the macro also wrote; inlining then removes the detour.

use crate::{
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
    Slice,
}

impl Layout {
    fn table(variable: Value) -> Vec<Self> {
        let initializer = variable.initializer().expect("the table is a static");
        // rustc may wrap the bytes in a struct. With no parameters there are none.
        let bytes = [initializer]
            .into_iter()
            .chain(initializer.operands())
            .find_map(Value::as_bytes)
            .unwrap_or_default();
        let words: Vec<_> =
            bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect();
        let classes = [Class::Bytes, Class::Integer, Class::Float, Class::Pointer, Class::Slice];
        let row =
            |&[class, size, align]: &[u64; 3]| Self { class: classes[class as usize], size, align };
        words.as_chunks().0.iter().map(row).collect()
    }

    fn ptx_params(&self) -> Vec<Type> {
        let pointer = Type::pointer(Space::Generic);
        match self.class {
            _ if self.size == 0 => vec![],
            Class::Integer => vec![Type::int(self.size as u32 * 8)],
            Class::Float => vec![if self.size == 4 { Type::f32() } else { Type::f64() }],
            Class::Pointer | Class::Bytes => vec![pointer],
            Class::Slice => vec![pointer, Type::int(64)],
        }
    }
}

/// Returns the kernels' names, sorted.
pub fn generate(module: &Module) -> Vec<String> {
    let name_of =
        |table: Value| Some((table.name().strip_prefix(symbol::KERNEL_PARAMS)?.to_owned(), table));
    let mut tables: Vec<_> = module.variables().into_iter().filter_map(name_of).collect();
    tables.sort_by(|a, b| a.0.cmp(&b.0));
    for (name, table) in &tables {
        generate_entry(module, name, &Layout::table(*table));
        table.delete();
    }
    tables.into_iter().map(|(name, _)| name).collect()
}

fn generate_entry(module: &Module, name: &str, layouts: &[Layout]) {
    let types: Vec<_> = layouts.iter().flat_map(Layout::ptx_params).collect();
    let entry = module.add_function(
        &format!("{}{name}", symbol::KERNEL_ENTRY),
        Type::function(Type::void(), &types),
    );
    entry.make_kernel();
    entry.add_flags(&["nounwind"]);
    let builder = Builder::at_end(entry.append_block());
    let mut params = entry.params().into_iter().enumerate();
    let mut address_of = |layout: &Layout| {
        let bytes = Type::int(8).array(layout.size);
        let own: Vec<_> = params.by_ref().take(layout.ptx_params().len()).collect();
        if let (Class::Bytes, &[(index, param)]) = (layout.class, &own[..]) {
            entry.add(Place::Param(index), Attribute::by_value(bytes));
            entry.add(Place::Param(index), Attribute::number("align", layout.align));
            return param;
        }
        let slot = builder.alloca(bytes);
        slot.set_alignment(layout.align as u32);
        for ((_, param), offset) in own.into_iter().zip([0u32, 8]) {
            builder.store(param, builder.offset(slot, Type::int(64).constant(offset)));
        }
        slot
    };
    let addresses: Vec<_> = layouts.iter().map(&mut address_of).collect();
    let caller = part(module, symbol::KERNEL_CALLER, name);
    caller.add_flags(&["alwaysinline"]);
    builder.ret(builder.call(caller, &addresses));
}

/// Carries what rustc promises about the body's pointers out to the entry, then frees the body to be
/// inlined.
pub fn forward_promises(module: &mut Module, kernels: &[String]) {
    module.run_passes("always-inline,function(sroa)");
    for name in kernels {
        let (entry, body) =
            (part(module, symbol::KERNEL_ENTRY, name), part(module, symbol::KERNEL_BODY, name));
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
        marker.add_flags(&["nounwind", "willreturn"]);
        marker.add(Place::Function, Attribute::no_memory_access());
        call.set_operand(index as u32, Builder::before(call).call(marker, &[argument]));
    }
}

fn part(module: &Module, prefix: &str, kernel: &str) -> Value {
    module.function(&format!("{prefix}{kernel}")).expect("`#[kernel]` defines every part")
}
