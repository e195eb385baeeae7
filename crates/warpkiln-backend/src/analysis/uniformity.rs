//! Uniformity analysis: which of some calls all threads of a warp, a block, a cluster or the grid reach together.
//!
//! A value is *divergent* at one of those levels if it may differ between two of its threads. A branch on one makes
//! every block of code divergent from there to where its paths join again. LLVM's own analysis will not serve, since
//! it has one level, and takes the block's index and all inline assembly to be divergent.
//!
//! A path that panics is excused, since the launch then fails. So may be one that makes no more of the calls, as when
//! a thread returns early: the threads that are left are still together.

use crate::{
    analysis::{call_graph::CallGraph, control_flow::Flow},
    llvm::{Block, Opcode, Space, Value, ValueKind},
};
use std::collections::{HashMap, HashSet};
use warpkiln_abi::{
    convergence::Level,
    symbols::{READ_ONLY, WARP_UNIFORM},
};

/// What the names of special registers start with, and how far each is the same.
const UNIFORM_REGISTERS: [(&str, Level); 11] = [
    ("ctaid", Level::Block),
    ("cluster", Level::Block),
    ("clusterid", Level::Cluster),
    ("cluster_n", Level::Grid),
    ("ntid", Level::Grid),
    ("nctaid", Level::Grid),
    ("warpsize", Level::Grid),
    ("ncluster", Level::Grid),
    ("dynamic_smem", Level::Grid),
    ("total_smem", Level::Grid),
    ("gridid", Level::Grid),
];

/// What to make of threads that return while others go on to a call.
#[derive(Clone, Copy, PartialEq)]
pub enum Returns {
    Excused,
    Divergent,
}

/// Those of `calls` that some threads of a `level` may reach while others are at another, or at another iteration.
pub fn divergent_among(
    calls: &[Value],
    graph: &CallGraph,
    level: Level,
    returns: Returns,
) -> Vec<Value> {
    let functions = graph.leading_to(calls.iter().map(|call| call.parent_function()));
    let wanted: HashSet<_> = calls.iter().copied().collect();
    let leads_on = |call: Value| {
        wanted.contains(&call)
            || call.is(Opcode::Call)
                && graph.targets(call).iter().any(|target| functions.contains(target))
    };
    let paths = functions
        .iter()
        .map(|&function| (function, Paths::of(function, &leads_on, returns)))
        .collect();
    let mut analysis = Analysis {
        graph,
        level,
        paths,
        values: HashSet::new(),
        blocks: HashSet::new(),
        pending: Vec::new(),
    };
    for &function in &functions {
        if !function.is_kernel() && (function.is_address_taken() || !function.is_local()) {
            function.params().into_iter().for_each(|param| analysis.mark_value(param));
        }
        for instruction in function.instructions() {
            if !wanted.contains(&instruction) && is_source(instruction, &functions, level) {
                analysis.mark_value(instruction);
            }
        }
    }
    while let Some(value) = analysis.pending.pop() {
        value.users().into_iter().for_each(|user| analysis.spread(value, user));
    }
    calls.iter().copied().filter(|call| analysis.blocks.contains(&call.block())).collect()
}

struct Analysis<'a> {
    graph: &'a CallGraph,
    level: Level,
    /// For each function that can lead to one of the calls. No other is looked into.
    paths: HashMap<Value, Paths>,
    /// Those found to be divergent.
    values: HashSet<Value>,
    blocks: HashSet<Block>,
    /// Values whose users are still to be visited.
    pending: Vec<Value>,
}

impl Analysis<'_> {
    fn mark_value(&mut self, value: Value) {
        if self.values.insert(value) {
            self.pending.push(value);
        }
    }

    /// All that it computes counts as divergent, since threads may leave a loop in different iterations.
    fn mark_block(&mut self, block: Block) {
        if self.blocks.insert(block) {
            for instruction in block.instructions() {
                self.mark_value(instruction);
                match instruction.opcode() {
                    Some(Opcode::Call) => self.mark_callees(instruction),
                    Some(Opcode::Ret) => self.mark_results(block.function()),
                    _ => {}
                }
            }
        }
    }

    fn mark_callees(&mut self, call: Value) {
        for target in self.graph.targets(call) {
            if self.paths.contains_key(&target) {
                target.blocks().into_iter().for_each(|block| self.mark_block(block));
            }
        }
    }

    fn mark_results(&mut self, function: Value) {
        let mut calls = function.calls();
        calls.retain(|call| self.paths.contains_key(&call.parent_function()));
        calls.into_iter().for_each(|call| self.mark_value(call));
    }

    /// From a divergent value to one of its users.
    fn spread(&mut self, value: Value, user: Value) {
        match user.opcode() {
            Some(Opcode::Br | Opcode::Switch) => self.fork(user.block()),
            Some(Opcode::Ret) => self.mark_results(user.parent_function()),
            Some(Opcode::Call) if user.callee() == value => self.mark_callees(user),
            Some(Opcode::Call) if self.paths.contains_key(&user.callee()) => {
                for (argument, param) in user.arguments().into_iter().zip(user.callee().params()) {
                    if argument == value {
                        self.mark_value(param);
                    }
                }
            }
            Some(Opcode::Call) if level_of_result(user) >= Some(self.level) => {}
            _ => self.mark_value(user),
        }
    }

    fn fork(&mut self, block: Block) {
        let paths = &self.paths[&block.function()];
        let onward = |block: Block| {
            block.terminator().successors().into_iter().filter(|next| paths.live.contains(next))
        };
        let mut region: HashSet<_> = onward(block).collect();
        if region.len() < 2 {
            return;
        }
        let join = paths.backwards.join_after(block);
        let mut pending = Vec::from_iter(region.iter().copied());
        while let Some(block) = pending.pop() {
            if Some(block) != join {
                pending.extend(onward(block).filter(|&next| region.insert(next)));
            }
        }
        region
            .into_iter()
            .filter(|&block| Some(block) != join)
            .for_each(|block| self.mark_block(block));
        join.into_iter().flat_map(Block::phis).for_each(|phi| self.mark_value(phi));
    }
}

struct Paths {
    /// The blocks from which a thread may yet make one of the calls.
    live: HashSet<Block>,
    /// From the function's end, which is `None`. It leaves out the blocks that can only panic.
    backwards: Flow<Option<Block>>,
}

impl Paths {
    fn of(function: Value, leads_on: &impl Fn(Value) -> bool, early: Returns) -> Self {
        let flow = Flow::of(function);
        let returns = |block: Block| block.terminator().is(Opcode::Ret);
        let live = flow.towards(|block| {
            returns(block) && (!function.is_kernel() || early == Returns::Divergent)
                || block.instructions().into_iter().any(leads_on)
        });
        let live: HashSet<_> = live.blocks.into_iter().flatten().collect();
        // A call on a path that never returns is no panic, and leaves no block that all paths pass.
        let returning = flow.towards(returns);
        let backwards = flow.towards(|block| {
            returns(block) || live.contains(&block) && !returning.contains(Some(block))
        });
        Self { live, backwards }
    }
}

/// Whether it may be divergent even if its operands are not.
fn is_source(instruction: Value, analysed: &HashSet<Value>, level: Level) -> bool {
    let is_uniform_register = |name: &str| {
        UNIFORM_REGISTERS.iter().any(|&(start, own)| own >= level && name.starts_with(start))
    };
    match instruction.opcode() {
        Some(Opcode::Alloca | Opcode::AtomicRmw | Opcode::CmpXchg) => true,
        Some(Opcode::Load) => {
            !instruction.is_plain_access() || !is_unchanging(instruction.operand(0).base_object())
        }
        Some(Opcode::Call) => match (instruction.inline_asm(), instruction.callee()) {
            _ if level_of_result(instruction) >= Some(level) => false,
            (Some(asm), _) => {
                asm.has_side_effects || !asm.text.split('%').skip(1).all(is_uniform_register)
            }
            (None, callee) if !callee.is_function() => true,
            (None, callee) if !callee.is_declaration() => !analysed.contains(&callee),
            (None, callee) => match callee.name().strip_prefix("llvm.nvvm.") {
                Some(name) => !name.strip_prefix("read.ptx.sreg.").is_some_and(is_uniform_register),
                None => !callee.accesses_no_memory(),
            },
        },
        _ => false,
    }
}

/// How far a call's result is the same, whatever its operands, as that of `sync_threads_count` is.
fn level_of_result(call: Value) -> Option<Level> {
    match call.inline_asm() {
        Some(asm) => asm.text.contains(".red.popc.u32").then_some(Level::Block),
        None => (call.callee().name() == WARP_UNIFORM).then_some(Level::Warp),
    }
}

/// Whether nothing writes the object during a launch.
fn is_unchanging(object: Value) -> bool {
    match object.kind() {
        ValueKind::Variable => {
            object.is_immutable() || object.ty().space() == Some(Space::Constant)
        }
        ValueKind::Argument => {
            let function = object.parent_function();
            let index =
                function.params().iter().position(|&param| param == object).expect("its own");
            function.is_kernel()
                && (function.is_read_only_param(index) || function.by_value_type(index).is_some())
        }
        _ => object.is(Opcode::Call) && object.callee().name() == READ_ONLY,
    }
}
