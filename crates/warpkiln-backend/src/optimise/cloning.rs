//! Copies a part of a function.

use crate::llvm::{Block, Builder, Opcode, Value};
use std::collections::HashMap;

/// Appends the copy to `function`, and returns its first block. `values` says what else to use in place of what,
/// and gains each instruction's copy. The copy has the same ways in and out.
pub fn copy(original: &[Block], function: Value, values: &mut HashMap<Value, Value>) -> Block {
    let blocks: HashMap<_, _> =
        original.iter().map(|&block| (block, function.append_block())).collect();
    let block_for = |block: Block| *blocks.get(&block).unwrap_or(&block);
    let instructions = Vec::from_iter(original.iter().flat_map(|block| block.instructions()));
    for &instruction in &instructions {
        let builder = Builder::at_end(block_for(instruction.block()));
        let copied = if instruction.is(Opcode::Phi) {
            builder.phi(instruction.ty())
        } else {
            builder.duplicate(instruction)
        };
        values.insert(instruction, copied);
    }
    let value_for = |value: Value| *values.get(&value).unwrap_or(&value);
    for instruction in instructions {
        let copied = values[&instruction];
        if instruction.is(Opcode::Phi) {
            instruction
                .incoming()
                .into_iter()
                .for_each(|(value, from)| copied.add_incoming(value_for(value), block_for(from)));
        } else {
            (0..)
                .zip(instruction.operands())
                .for_each(|(index, operand)| copied.set_operand(index, value_for(operand)));
        }
    }
    for &block in original {
        for (index, next) in (0..).zip(block.terminator().successors()) {
            block_for(block).terminator().set_successor(index, block_for(next));
            for phi in next.phis().into_iter().filter(|_| !blocks.contains_key(&next)) {
                phi.add_incoming(value_for(phi.incoming_from(block)), block_for(block));
            }
        }
    }
    block_for(original[0])
}
