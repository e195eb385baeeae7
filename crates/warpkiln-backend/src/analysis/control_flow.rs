//! A function's control flow: what must run before what, and its loops.

use crate::llvm::{Block, Opcode, Value, ValueKind};
use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
    iter::successors,
    ops::Range,
};

/// It leaves out the blocks that nothing reaches.
pub struct Flow<Node = Block> {
    /// Each comes after all that lead to it, but for the branches that are back edges.
    pub blocks: Vec<Node>,
    positions: HashMap<Node, usize>,
    predecessors: HashMap<Node, Vec<Node>>,
    /// By position, the last other block that every path to this one passes.
    dominators: Vec<usize>,
    /// By position, the numbers that it and all that it dominates have in a walk of the dominator tree.
    subtrees: Vec<Range<usize>>,
}

pub struct Loop {
    pub header: Block,
    /// Those that branch back to the header.
    pub latches: Vec<Block>,
    /// In the order of [`Flow::blocks`], inner loops included.
    pub blocks: Vec<Block>,
    members: HashSet<Block>,
}

impl<Node: Copy + Eq + Hash> Flow<Node> {
    /// Of any graph in which no edge leads to `start`.
    pub fn over(start: Node, successors: impl Fn(Node) -> Vec<Node>) -> Self {
        let (mut blocks, mut predecessors) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        let visit = |block| (block, successors(block));
        let mut path = vec![visit(start)];
        while let Some((block, unvisited)) = path.last_mut() {
            let Some(next) = unvisited.pop() else {
                blocks.extend(path.pop().map(|(block, _)| block));
                continue;
            };
            let known = predecessors.entry(next).or_default();
            known.push(*block);
            if known.len() == 1 {
                path.push(visit(next));
            }
        }
        blocks.reverse();
        let positions = blocks.iter().copied().zip(0..).collect();
        let mut flow =
            Self { blocks, positions, predecessors, dominators: Vec::new(), subtrees: Vec::new() };
        flow.find_dominators();
        flow.number_subtrees();
        flow
    }

    /// By the iteration of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self) {
        let (mut found, mut has_changed) = (vec![0], true);
        while std::mem::take(&mut has_changed) {
            for (position, &block) in self.blocks.iter().enumerate().skip(1) {
                let before = self.predecessors(block).iter().map(|block| self.positions[block]);
                let common = before.filter(|&other| other < found.len()).reduce(|mut a, mut b| {
                    while a != b {
                        (a, b) = (found[a.max(b)], a.min(b));
                    }
                    a
                });
                let common = common.expect("an earlier block leads here");
                has_changed |= found.get(position) != Some(&common);
                found.resize(found.len().max(position + 1), 0);
                found[position] = common;
            }
        }
        self.dominators = found;
    }

    fn number_subtrees(&mut self) {
        let mut sizes = vec![1; self.blocks.len()];
        (1..sizes.len())
            .rev()
            .for_each(|position| sizes[self.dominators[position]] += sizes[position]);
        let mut unused = vec![1; sizes.len()];
        self.subtrees.push(0..sizes[0]);
        for position in 1..sizes.len() {
            let start = unused[self.dominators[position]];
            unused[self.dominators[position]] += sizes[position];
            unused[position] = start + 1;
            self.subtrees.push(start..start + sizes[position]);
        }
    }

    /// One for each edge.
    pub fn predecessors(&self, block: Node) -> &[Node] {
        self.predecessors.get(&block).map_or(&[], Vec::as_slice)
    }

    /// `block`, and back to the entry the others that every path to it passes.
    pub fn dominators(&self, block: Node) -> impl Iterator<Item = Node> {
        let next = |&position: &usize| (position > 0).then(|| self.dominators[position]);
        successors(Some(self.positions[&block]), next).map(|position| self.blocks[position])
    }

    pub fn contains(&self, block: Node) -> bool {
        self.positions.contains_key(&block)
    }

    pub fn dominates(&self, first: Node, second: Node) -> bool {
        self.subtrees[self.positions[&first]]
            .contains(&self.subtrees[self.positions[&second]].start)
    }

    /// Whether that edge closes a cycle, even one with several ways in.
    pub fn goes_back(&self, from: Node, to: Node) -> bool {
        self.positions[&to] <= self.positions[&from]
    }
}

impl Flow {
    pub fn of(function: Value) -> Self {
        Self::over(function.blocks()[0], |block| block.terminator().successors())
    }

    /// The same graph backwards, from the function's end, which is `None`. Its dominators are the post-dominators. It
    /// leaves out the blocks that lead to none of `ends`.
    pub fn towards(&self, ends: impl Fn(Block) -> bool) -> Flow<Option<Block>> {
        Flow::over(None, |block| match block {
            None => self.blocks.iter().copied().filter(|&block| ends(block)).map(Some).collect(),
            Some(block) => self.predecessors(block).iter().copied().map(Some).collect(),
        })
    }

    /// A loop comes before those inside it.
    pub fn loops(&self) -> Vec<Loop> {
        let loop_at = |&header: &Block| {
            let mut latches = self.predecessors(header).to_vec();
            latches.retain(|&latch| self.dominates(header, latch));
            let (mut members, mut pending) =
                (HashSet::from([*latches.first().and(Some(&header))?]), latches.clone());
            while let Some(block) = pending.pop() {
                if members.insert(block) {
                    pending.extend(self.predecessors(block));
                }
            }
            let mut blocks: Vec<_> = members.iter().copied().collect();
            blocks.sort_by_key(|block| self.positions[block]);
            Some(Loop { header, latches, blocks, members })
        };
        self.blocks.iter().filter_map(loop_at).collect()
    }
}

impl Flow<Option<Block>> {
    /// For a graph from [`Flow::towards`], the first block that every path from this one passes: its immediate
    /// post-dominator.
    pub fn join_after(&self, block: Block) -> Option<Block> {
        self.contains(Some(block)).then(|| self.dominators(Some(block)).nth(1))??
    }
}

impl Loop {
    pub fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    /// Whether it is computed inside, and so may differ from one iteration to the next.
    pub fn defines(&self, value: Value) -> bool {
        value.kind() == ValueKind::Instruction && self.contains(value.block())
    }

    /// For a value that each iteration hands to the next: its start, and what is handed on.
    pub fn carried(&self, value: Value) -> Option<(Value, Value)> {
        let is_carried =
            self.defines(value) && value.is(Opcode::Phi) && value.block() == self.header;
        let [a, b] = is_carried.then(|| value.incoming())?[..] else { return None };
        Some(if self.contains(a.1) { (b.0, a.0) } else { (a.0, b.0) })
    }

    /// The start of a value that is added to in each iteration, and what is added.
    pub fn counter(&self, value: Value) -> Option<(Value, Value)> {
        let (start, next) = self.carried(value)?;
        let terms = Some(next).filter(|next| next.is_sum())?.operands();
        Some((start, terms[1 - terms.iter().position(|&term| term == value)?]))
    }

    pub fn instructions(&self) -> Vec<Value> {
        self.blocks.iter().flat_map(|block| block.instructions()).collect()
    }

    /// The branches back to the header.
    pub fn back_edges(&self) -> Vec<Value> {
        self.latches.iter().map(|latch| latch.terminator()).collect()
    }
}
