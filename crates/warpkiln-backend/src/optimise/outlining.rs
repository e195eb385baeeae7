//! Cuts a very long function into parts that it calls one after another.
//!
//! LLVM, libnvvm and ptxas each take time in the square of a function's branches. A call for every hundred of them
//! costs a kernel little.
//!
//! ```text
//! ; a hundred checked reads                 %s1 = call i32 @f.part(ptr %x, i64 %len, i32 %s0)
//! ; a hundred more                          %s2 = call i32 @f.part.1(ptr %x, i64 %len, i32 %s1)
//! ```

use super::{cloning, local_arrays::LARGEST_ARRAY};
use crate::{
    analysis::{
        control_flow::{Flow, Loop},
        stack::size_of_variable,
    },
    llvm::{Block, Builder, Linkage, Module, Opcode, Place, Type, Value, ValueKind},
};
use std::collections::{HashMap, HashSet};

/// These four are in branches.
const LONGEST_FUNCTION: usize = 320;
/// Such a function has been unrolled to keep a tile in registers. Most of its branches become selects, and a cut would
/// hide its pointers' address spaces.
const LONGEST_WITH_SHUFFLES: usize = 2000;
const PART: usize = 80;
/// libnvvm unrolls a loop, and loop versioning copies it.
const LOOP: usize = 4;
/// More arguments and results than this would go through the stack.
const MOST_VALUES: usize = 48;

pub fn split_long_functions(module: &Module) {
    let mut long = module.functions();
    long.retain(|&function| {
        function.blocks().len() * LOOP > LONGEST_FUNCTION && Shape::of(function).is_long()
    });
    // A cut needs a block between two loops, and no unreachable block may lead to it.
    module.run_passes_on(long.clone(), "unreachableblockelim,loop-simplify");
    long.iter().for_each(|&function| split(module, function));
    module.run_passes_on(long, "simplifycfg,dce");
}

fn split(module: &Module, function: Value) {
    let shape = Shape::of(function);
    let parts = shape.parts();
    let mut joins = HashMap::new();
    for cut in parts.iter().flat_map(|&(first, next)| [first, next]) {
        joins.entry(cut).or_insert_with(|| add_join(cut, shape.flow.predecessors(cut)));
    }
    // From the end, so that the blocks before a part are still as they were.
    let shape = Shape::of(function);
    for (first, next) in parts.into_iter().rev() {
        Part::new(&shape, first, joins[&next]).outline(module, joins[&first]);
    }
}

struct Shape {
    flow: Flow,
    /// Over reversed edges, from the returns. So it lacks the blocks that can only panic.
    backwards: Flow<Option<Block>>,
    loops: Vec<Loop>,
    innermost: HashMap<Block, usize>,
}

impl Shape {
    fn of(function: Value) -> Self {
        let flow = Flow::of(function);
        let returns = flow.blocks.iter().filter(|block| block.terminator().is(Opcode::Ret));
        let backwards = Flow::over(None, |block| match block {
            None => returns.clone().copied().map(Some).collect(),
            Some(block) => flow.predecessors(block).iter().copied().map(Some).collect(),
        });
        let loops = flow.loops();
        let members = loops.iter().enumerate();
        let innermost = members
            .flat_map(|(index, each)| each.blocks.iter().map(move |&block| (block, index)))
            .collect();
        Self { flow, backwards, loops, innermost }
    }

    fn can_return(&self, block: Block) -> bool {
        self.backwards.contains(Some(block))
    }

    fn loop_of(&self, block: Block) -> Option<&Loop> {
        self.innermost.get(&block).map(|&index| &self.loops[index])
    }

    fn is_header(&self, block: Block) -> bool {
        self.loop_of(block).is_some_and(|own| own.header == block)
    }

    fn weight(&self, block: Block) -> usize {
        usize::from(block.terminator().successors().len() > 1)
            + LOOP * usize::from(self.is_header(block))
    }

    fn working(&self) -> impl Iterator<Item = Block> {
        self.flow.blocks.iter().copied().filter(|&block| self.can_return(block))
    }

    fn is_long(&self) -> bool {
        let is_shuffle =
            |call: Value| call.inline_asm().is_some_and(|asm| asm.text.starts_with("shfl."));
        let has_shuffles = self.working().flat_map(Block::instructions).any(is_shuffle);
        let longest = if has_shuffles { LONGEST_WITH_SHUFFLES } else { LONGEST_FUNCTION };
        self.working().map(|block| self.weight(block)).sum::<usize>() > longest
    }

    /// Each part's first block, and the block that follows it.
    fn parts(&self) -> Vec<(Block, Block)> {
        let (mut parts, mut taken) = (Vec::new(), HashSet::new());
        // The entry block has the variables.
        for start in self.working().skip(1).filter(|&block| !self.is_header(block)) {
            let (mut first, mut last, mut weight) = (start, start, 0);
            while !taken.contains(&last)
                && let Some((blocks, next)) = self.step(last)
            {
                let own: usize = blocks.iter().map(|&block| self.weight(block)).sum();
                // Such as a loop with a long body, which is cut in its turn.
                if own > 2 * PART {
                    taken.insert(last);
                    (first, weight) = (next, 0);
                } else {
                    taken.extend(blocks);
                    weight += own;
                }
                if weight >= PART {
                    parts.push((first, next));
                    (first, weight) = (next, 0);
                }
                last = next;
            }
        }
        parts
    }

    /// The shortest stretch that is entered only at `first` and, but for panics, left only for one block; and that block.
    fn step(&self, first: Block) -> Option<(HashSet<Block>, Block)> {
        let later = self.backwards.dominators(Some(first)).skip(1).flatten();
        let next = later
            .take_while(|&block| self.loop_of(first).is_none_or(|own| own.contains(block)))
            .find(|block| {
                self.innermost.get(block) == self.innermost.get(&first) && !self.is_header(*block)
            })?;
        let (mut blocks, mut pending) = (HashSet::from([first]), first.terminator().successors());
        while let Some(block) = pending.pop() {
            if block != next && self.can_return(block) {
                (block != first && self.flow.dominates(first, block)).then_some(())?;
                if blocks.insert(block) {
                    pending.extend(block.terminator().successors());
                }
            }
        }
        let inner = blocks.iter().filter(|&&block| block != first).chain([&next]);
        let mut ways_in = inner.flat_map(|&block| self.flow.predecessors(block));
        ways_in.all(|block| blocks.contains(block)).then(|| (blocks.clone(), next))
    }
}

/// Puts a block before this one, with its `phi`s, as the only way in.
fn add_join(block: Block, predecessors: &[Block]) -> Block {
    let join = Block::gathering(block.function(), &block.phis());
    Builder::at_end(join).jump(block);
    for branch in predecessors.iter().map(|predecessor| predecessor.terminator()) {
        let edges = (0..).zip(branch.successors()).filter(|&(_, target)| target == block);
        edges.for_each(|(index, _)| branch.set_successor(index, join));
    }
    join
}

struct Part<'a> {
    shape: &'a Shape,
    /// From the first, with those of its panics.
    blocks: Vec<Block>,
    last: Block,
    members: HashSet<Block>,
    /// Without the panics that other code shares.
    private: HashSet<Block>,
}

impl<'a> Part<'a> {
    fn new(shape: &'a Shape, first: Block, last: Block) -> Self {
        let (mut blocks, mut members, mut pending) = (Vec::new(), HashSet::new(), vec![first]);
        while let Some(block) = pending.pop() {
            if members.insert(block) {
                blocks.push(block);
                pending.extend(block.terminator().successors().iter().filter(|_| block != last));
            }
        }
        let is_shared = |block: &Block| {
            shape.flow.predecessors(*block).iter().any(|other| !members.contains(other))
        };
        let mut private = members.clone();
        pending.extend(blocks[1..].iter().copied().filter(is_shared));
        while let Some(shared) = pending.pop() {
            if private.remove(&shared) {
                pending.extend(shared.terminator().successors());
            }
        }
        Self { shape, blocks, last, members, private }
    }

    fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    fn is_used_elsewhere(&self, value: Value) -> bool {
        value.users().into_iter().any(|user| match user.is(Opcode::Phi) {
            true => (user.incoming().into_iter())
                .any(|(incoming, from)| incoming == value && !self.private.contains(&from)),
            false => !self.private.contains(&user.block()),
        })
    }

    /// What it takes from the rest of the function.
    fn inputs(&self) -> Vec<Value> {
        let operands = |instruction: Value| match instruction.is(Opcode::Phi) {
            true => (instruction.incoming().into_iter())
                .filter_map(|(value, from)| self.members.contains(&from).then_some(value))
                .collect(),
            false => instruction.operands(),
        };
        let mut seen = HashSet::new();
        let is_input = |value: &Value| match value.kind() {
            ValueKind::Instruction => !self.members.contains(&value.block()) && seen.insert(*value),
            kind => kind == ValueKind::Argument && seen.insert(*value),
        };
        self.instructions().flat_map(operands).filter(is_input).collect()
    }

    /// Whether no pointer to it can be used once the part has returned.
    fn owns(&self, value: Value) -> bool {
        let ends =
            |user: &Value| user.intrinsic().is_some_and(|name| name.starts_with("lifetime.end"));
        value.is(Opcode::Alloca)
            && !self.is_used_elsewhere(value)
            && (value.users().iter().any(ends)
                || value.users().iter().all(|user| !self.shape.can_return(user.block())))
    }

    /// Has `before` call a function in its place. Its own blocks are left unreachable.
    fn outline(&self, module: &Module, before: Block) {
        let (variables, inputs): (Vec<_>, Vec<_>) =
            self.inputs().into_iter().partition(|&input| self.owns(input));
        let outputs = Vec::from_iter(self.instructions().filter(|&value| {
            self.shape.can_return(value.block()) && self.is_used_elsewhere(value)
        }));
        // A variable whose address is passed on would never get into registers.
        let is_small_variable = |value: &Value| {
            (1..=LARGEST_ARRAY).contains(&size_of_variable(module, value.base_object()))
        };
        if inputs.len() + outputs.len() > MOST_VALUES || inputs.iter().any(is_small_variable) {
            return;
        }
        let types = |values: &[Value]| Vec::from_iter(values.iter().map(|value| value.ty()));
        let result =
            if outputs.is_empty() { Type::void() } else { Type::structure(&types(&outputs)) };
        let whole = before.function();
        let part =
            module.add_function(&(whole.name() + ".part"), Type::function(result, &types(&inputs)));
        part.set_linkage(Linkage::Internal);
        part.add_flags(&["convergent", "nounwind", "noinline"]);
        part.copy_attributes(Place::Function, whole, Place::Function, &["optsize"]);

        let entry = Builder::at_end(part.append_block());
        let mut copies: HashMap<_, _> = inputs.iter().copied().zip(part.params()).collect();
        copies.extend(variables.into_iter().map(|variable| (variable, entry.duplicate(variable))));
        entry.jump(cloning::copy(&self.blocks, part, &mut copies));
        for block in part.blocks() {
            let ways_in = block.phis().first().map(|phi| phi.incoming()).unwrap_or_default();
            for (_, foreign) in ways_in.into_iter().filter(|(_, from)| from.function() != part) {
                block.replace_predecessor(foreign, None);
            }
        }
        let exit = copies[&self.last.terminator()];
        let builder = Builder::before(exit);
        match &Vec::from_iter(outputs.iter().map(|output| copies[output]))[..] {
            [] => builder.ret_nothing(),
            results => _ = builder.ret(builder.pack(result, results)),
        }
        exit.erase();

        let caller = whole.append_block();
        Builder::at_end(caller).jump(self.last.terminator().successors()[0]);
        before.terminator().set_successor(0, caller);
        let builder = Builder::before(caller.terminator());
        let call = builder.call(part, &inputs);
        for (&output, result) in outputs.iter().zip(builder.unpack(call)) {
            output.replace_uses_with(result);
        }
    }
}
