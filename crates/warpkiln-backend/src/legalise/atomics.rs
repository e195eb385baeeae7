//! Atomics and fences as inline PTX. libnvvm drops their orderings without a word, and refuses
//! fences, narrow atomics and `nand`.
//!
//! Rust's atomics order against every thread that can see the memory, the host's included, so they
//! have system scope, unless `cuda_std` has marked the pointer with a narrower one.

use super::{Site, helpers};
use crate::llvm::{
    Builder, IntPredicate, Module, Opcode, Ordering, RmwOp, Space, Type, Value, ValueKind,
};
use warpkiln_abi::symbols::SCOPE;

use std::collections::HashSet;

const SYSTEM: &str = "sys";

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Load,
    Store,
    Modify(RmwOp),
    CompareExchange,
}

pub fn rewrite(site: &Site) -> Option<Value> {
    let ordering = site.instruction.ordering();
    if ordering == Ordering::NotAtomic {
        return None;
    }
    let (builder, capability) = (&site.builder, site.arch.capability());
    let (operation, pointer, values) = match (site.opcode, &site.operands[..]) {
        (Opcode::Fence, _) => {
            let text = if site.instruction.is_single_threaded() {
                String::new()
            } else {
                fence(ordering, SYSTEM, capability)
            };
            return Some(builder.asm(&text, "~{memory}", Type::void(), &[]));
        }
        (Opcode::Load, &[pointer]) => (Operation::Load, pointer, vec![]),
        (Opcode::Store, &[value, pointer]) => (Operation::Store, pointer, vec![value]),
        (Opcode::AtomicRmw, &[pointer, value]) => {
            (Operation::Modify(site.instruction.rmw_op()), pointer, vec![value])
        }
        (Opcode::CmpXchg, &[pointer, expected, new]) => {
            (Operation::CompareExchange, pointer, vec![expected, new])
        }
        _ => return None,
    };
    let ty = values.first().map_or(site.ty(), |value| value.ty());
    if operation == Operation::Modify(RmwOp::Other) || ty.bits() > 64 {
        return None;
    }

    let (pointer, scope) = without_scope_marker(pointer);
    let arguments: Vec<_> =
        [pointer].into_iter().chain(values.iter().map(|&value| builder.to_bits(value))).collect();
    let helper = helpers::add(site.module, Type::int(ty.bits()), &arguments);
    let access = Access {
        builder: Builder::at_end(helper.append_block()),
        operation,
        ordering,
        scope,
        capability,
        space: space_of(pointer),
        bits: ty.bits(),
    };
    access.define(helper);

    let old = builder.call(helper, &arguments);
    Some(match operation {
        Operation::Store => site.nothing(),
        Operation::CompareExchange => builder.pack(
            site.ty(),
            &[builder.bits_as(old, ty), builder.icmp(IntPredicate::Eq, old, arguments[1])],
        ),
        Operation::Load | Operation::Modify(_) => builder.bits_as(old, ty),
    })
}

/// If the optimiser has parted an access from its marker, the widest scope is still right.
fn without_scope_marker(pointer: Value) -> (Value, String) {
    let (mut pending, mut seen, mut scopes) = (vec![pointer], HashSet::new(), HashSet::new());
    while let Some(source) = pending.pop() {
        match source.opcode() {
            _ if !seen.insert(source) => {}
            Some(Opcode::Phi) => pending.extend(source.operands()),
            Some(Opcode::Select) => pending.extend(&source.operands()[1..]),
            _ => _ = scopes.insert(marked_scope(source)),
        }
    }
    let scope = if scopes.len() == 1 { scopes.into_iter().flatten().next() } else { None };
    (marked_scope(pointer).map_or(pointer, |_| pointer.operand(0)), scope.unwrap_or(SYSTEM.into()))
}

fn marked_scope(pointer: Value) -> Option<String> {
    let callee = pointer.is(Opcode::Call).then(|| pointer.callee().name())?;
    callee.strip_prefix(SCOPE).map(Into::into)
}

pub fn remove_scope_markers(module: &Module) {
    let is_marker = |function: &Value| function.name().starts_with(SCOPE);
    for call in module.functions().into_iter().filter(is_marker).flat_map(Value::calls) {
        call.replace_with(call.operand(0));
    }
}

fn fence(ordering: Ordering, scope: &str, capability: u32) -> String {
    match ordering {
        _ if capability < 70 => format!("membar.{};", scope.replace("gpu", "gl")),
        Ordering::SeqCst => format!("fence.sc.{scope};"),
        _ => format!("fence.acq_rel.{scope};"),
    }
}

fn space_of(pointer: Value) -> Space {
    let base = pointer.base_object();
    match base.kind() {
        ValueKind::Variable => {
            base.ty().space().filter(|&space| space != Space::Constant).unwrap_or(Space::Generic)
        }
        ValueKind::Argument => {
            let function = base.parent_function();
            let index = function
                .params()
                .iter()
                .position(|&param| param == base)
                .expect("its own parameter");
            if function.is_kernel() && function.by_value_type(index).is_none() {
                Space::Global
            } else {
                Space::Generic
            }
        }
        _ => Space::Generic,
    }
}

/// Builds a function that does one access and returns the value that was in memory.
struct Access {
    builder: Builder,
    operation: Operation,
    ordering: Ordering,
    scope: String,
    capability: u32,
    space: Space,
    bits: u32,
}

impl Access {
    fn define(&self, helper: Value) {
        let (builder, params) = (&self.builder, helper.params());
        let (pointer, values) = (params[0], &params[1..]);
        if self.space == Space::Generic {
            // PTX has no atomics on a thread's own stack, where none are needed.
            let (local, visible) = (helper.append_block(), helper.append_block());
            let is_local = builder.asm(
                "{ .reg .pred p; isspacep.local p, $1; selp.u32 $0, 1, 0, p; }",
                "=r,l",
                Type::int(32),
                &[pointer],
            );
            builder.branch(builder.is_nonzero(is_local), local, visible);
            builder.move_to(local);
            let old = builder.load(Type::int(self.bits), pointer);
            if self.operation != Operation::Load {
                builder.store(self.new_value(old, values), pointer);
            }
            builder.ret(old);
            builder.move_to(visible);
        }
        let address = builder.to_bits(builder.cast(
            Opcode::AddrSpaceCast,
            pointer,
            Type::pointer(self.space),
        ));
        builder.ret(self.perform(helper, address, values));
    }

    fn perform(&self, helper: Value, address: Value, values: &[Value]) -> Value {
        let bits = self.bits;
        let atom = |name: &str, values: &[Value]| {
            self.emit("atom", self.ordering, &format!("{name}{bits}"), bits, address, values)
        };
        match self.operation {
            Operation::Load => {
                self.emit("ld", self.ordering, &format!("u{bits}"), bits, address, &[])
            }
            Operation::Store => {
                self.emit("st", self.ordering, &format!("u{bits}"), bits, address, values)
            }
            _ if bits < 32 => self.retry_loop(helper, address, values),
            Operation::CompareExchange => atom("cas.b", values),
            Operation::Modify(operation) => match operation {
                RmwOp::Xchg => atom("exch.b", values),
                RmwOp::Add => atom("add.u", values),
                RmwOp::Sub => atom("add.u", &[self.builder.neg(values[0])]),
                RmwOp::And | RmwOp::Or | RmwOp::Xor => atom(&format!("{operation}.b"), values),
                RmwOp::Max | RmwOp::Min => atom(&format!("{operation}.s"), values),
                RmwOp::UMax => atom("max.u", values),
                RmwOp::UMin => atom("min.u", values),
                RmwOp::Nand | RmwOp::Other => self.retry_loop(helper, address, values),
            },
        }
    }

    /// Compare-and-swap on the aligned word that holds the value, until no other thread interferes.
    fn retry_loop(&self, helper: Value, address: Value, values: &[Value]) -> Value {
        let (builder, width) = (&self.builder, self.bits.max(32));
        let byte = builder.and(address, address.ty().constant(width / 8 - 1));
        let word = builder.sub(address, byte);
        let shift = builder.shl(builder.resize(byte, width), 3);
        let first = self.emit("ld", Ordering::Relaxed, &format!("u{width}"), width, word, &[]);
        let (start, attempt, done) =
            (builder.block(), helper.append_block(), helper.append_block());
        builder.jump(attempt);

        builder.move_to(attempt);
        let expected = builder.phi(Type::int(width));
        let old = builder.resize(builder.binary(Opcode::LShr, expected, shift), self.bits);
        let change = builder.resize(builder.xor(old, self.new_value(old, values)), width);
        let desired = builder.xor(expected, builder.binary(Opcode::Shl, change, shift));
        let seen = self.emit(
            "atom",
            self.ordering,
            &format!("cas.b{width}"),
            width,
            word,
            &[expected, desired],
        );
        expected.add_incoming(first, start);
        expected.add_incoming(seen, attempt);
        builder.branch(builder.icmp(IntPredicate::Eq, seen, expected), done, attempt);
        builder.move_to(done);
        old
    }

    fn new_value(&self, old: Value, values: &[Value]) -> Value {
        let (builder, operand) = (&self.builder, values[0]);
        let operation = match self.operation {
            Operation::Load | Operation::Store => return operand,
            Operation::CompareExchange => {
                return builder.select(
                    builder.icmp(IntPredicate::Eq, old, operand),
                    values[1],
                    old,
                );
            }
            Operation::Modify(operation) => operation,
        };
        match operation {
            RmwOp::Xchg => operand,
            RmwOp::Add => builder.add(old, operand),
            RmwOp::Sub => builder.sub(old, operand),
            RmwOp::And => builder.and(old, operand),
            RmwOp::Nand => builder.not(builder.and(old, operand)),
            RmwOp::Or => builder.or(old, operand),
            RmwOp::Xor => builder.xor(old, operand),
            RmwOp::Max => builder.pick(IntPredicate::Sgt, old, operand),
            RmwOp::Min => builder.pick(IntPredicate::Slt, old, operand),
            RmwOp::UMax => builder.pick(IntPredicate::Ugt, old, operand),
            RmwOp::UMin => builder.pick(IntPredicate::Ult, old, operand),
            RmwOp::Other => unreachable!("left for the allow-list"),
        }
    }

    /// One `ld`, `st` or `atom`, with the fences that its ordering needs.
    fn emit(
        &self,
        mnemonic: &str,
        ordering: Ordering,
        suffix: &str,
        bits: u32,
        address: Value,
        values: &[Value],
    ) -> Value {
        let is_store = mnemonic == "st";
        let acquires = !is_store
            && matches!(ordering, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst);
        let releases = mnemonic != "ld"
            && matches!(ordering, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst);
        // Orderings on the access itself came with compute_70, and scopes with compute_60.
        let has_orderings = self.capability >= 70;
        let scope = &self.scope;
        let semantics = match (acquires, releases) {
            _ if !has_orderings && mnemonic != "atom" => ".volatile".into(),
            _ if self.capability < 60 => String::new(),
            _ if !has_orderings => format!(".{scope}"),
            (true, true) => format!(".acq_rel.{scope}"),
            (true, false) => format!(".acquire.{scope}"),
            (false, true) => format!(".release.{scope}"),
            (false, false) => format!(".relaxed.{scope}"),
        };
        let fence_if =
            |needed| if needed { fence(ordering, scope, self.capability) } else { String::new() };
        let before = fence_if(ordering == Ordering::SeqCst || (releases && !has_orderings));
        let after = fence_if(acquires && !has_orderings);
        let space =
            if self.space == Space::Generic { String::new() } else { format!(".{}", self.space) };

        let (register, register_bits) = if bits > 32 { ("l", 64) } else { ("r", 32) };
        let mut constraints = vec!["l".to_owned()];
        constraints.extend(values.iter().map(|_| register.to_owned()));
        if !is_store {
            constraints.insert(0, format!("={register}"));
        }
        let operand = |index| {
            if index == usize::from(!is_store) {
                format!("[${index}]")
            } else {
                format!("${index}")
            }
        };
        let operands: Vec<_> = (0..constraints.len()).map(operand).collect();
        let text = format!(
            "{before} {mnemonic}{semantics}{space}.{suffix} {}; {after}",
            operands.join(", ")
        );

        let builder = &self.builder;
        let arguments: Vec<_> = [address]
            .into_iter()
            .chain(values.iter().map(|&value| builder.resize(value, register_bits)))
            .collect();
        let result = if is_store { Type::void() } else { Type::int(register_bits) };
        let loaded = builder.asm(
            text.trim(),
            &format!("{},~{{memory}}", constraints.join(",")),
            result,
            &arguments,
        );
        if is_store { Type::int(bits).undef() } else { builder.resize(loaded, bits) }
    }
}
