//! Hands `#[unroll]` to LLVM. The macro leaves a marker in the loop's body, and LLVM wants metadata on
//! the branches that go round again.

use super::formatting::markers;
use crate::llvm::{Block, Module, Unrolling, Value};
use std::collections::{HashMap, HashSet};

/// Takes the number of copies, or 0 to leave that to the optimiser.
const MARKER: &str = "__warpkiln_unroll";

pub fn mark_loops(module: &Module) {
    for marker in markers(module, MARKER) {
        let unrolling = match marker.operand(0).as_u64().expect("a constant") {
            0 => Unrolling::Wanted,
            1 => Unrolling::Never,
            count => Unrolling::By(count as u32),
        };
        let mut around = loops(marker.parent_function());
        around.retain(|(body, _)| body.contains(&marker.block()));
        if let Some((_, branches)) = around.iter().min_by_key(|(body, _)| body.len()) {
            unrolling.attach_to(branches);
        }
        marker.erase();
    }
}

pub fn forbid_unrolling(function: Value) {
    loops(function).iter().for_each(|(_, branches)| Unrolling::Never.attach_to(branches));
}

/// Each loop's blocks, and its branches that go round again.
fn loops(function: Value) -> Vec<(HashSet<Block>, Vec<Value>)> {
    let blocks = function.blocks();
    let mut predecessors = HashMap::<Block, Vec<Block>>::new();
    for &block in &blocks {
        for successor in block.terminator().successors() {
            predecessors.entry(successor).or_default().push(block);
        }
    }
    let before = |block: Block| predecessors.get(&block).cloned().unwrap_or_default();
    // `None` if the entry reaches the latch without passing the header, so that it is no loop.
    let body_of = |header: Block, latch: Block| {
        let (mut body, mut pending) = (HashSet::from([header]), vec![latch]);
        while let Some(block) = pending.pop() {
            if block == blocks[0] {
                return None;
            } else if body.insert(block) {
                pending.extend(before(block));
            }
        }
        Some(body)
    };
    let loop_at = |&header: &Block| {
        let with_body = |latch: Block| Some((body_of(header, latch)?, latch.terminator()));
        let (bodies, branches): (Vec<_>, Vec<_>) =
            before(header).into_iter().filter_map(with_body).unzip();
        (!branches.is_empty()).then(|| (bodies.into_iter().flatten().collect(), branches))
    };
    blocks.iter().filter_map(loop_at).collect()
}
