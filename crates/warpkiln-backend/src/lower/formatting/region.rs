//! The code between the markers that `cuda_std` puts around its formatting.

use crate::llvm::{Opcode, Value};
use std::collections::HashSet;
use warpkiln_abi::symbols::{PANIC_STARTS, PRINT_ENDS};

pub struct Region {
    pub function: Value,
    pub is_panic: bool,
    /// In instructions.
    pub size: usize,
    pub calls: Vec<Value>,
}

impl Region {
    /// That of a panic or a `print!`.
    pub fn after(marker: Value) -> Self {
        Self::between(marker, PRINT_ENDS)
    }

    /// Up to the marker named `end`. A panic's runs to the end of the thread.
    pub fn between(marker: Value, end: &str) -> Self {
        let is_panic = marker.callee().name() == PANIC_STARTS;
        let mut region =
            Self { function: marker.parent_function(), is_panic, size: 0, calls: vec![] };
        let first = marker.block().instructions().into_iter().skip_while(|&other| other != marker);
        let (mut pending, mut seen) = (vec![first.skip(1).collect::<Vec<_>>()], HashSet::new());
        while let Some(instructions) = pending.pop() {
            let is_end =
                |&call: &Value| !is_panic && call.is(Opcode::Call) && call.callee().name() == end;
            let end = instructions.iter().position(is_end);
            let inside = &instructions[..end.unwrap_or(instructions.len())];
            region.size += inside.len();
            let is_call = |call: &&Value| call.is(Opcode::Call) && call.inline_asm().is_none();
            region.calls.extend(inside.iter().filter(is_call));
            if let (None, Some(last)) = (end, inside.last()) {
                let unseen = last.successors().into_iter().filter(|&block| seen.insert(block));
                pending.extend(unseen.map(|block| block.instructions()));
            }
        }
        region
    }
}
