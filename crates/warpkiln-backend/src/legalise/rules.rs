//! Offers each instruction to the rules that rewrite one at a time.

use super::{
    Site, atomics, bit_operations, float_bits, float_maths, hints, integer_arithmetic,
    intrinsic_family, overlapping_copies, vectors, wide_integers,
};
use crate::{
    llvm::{Builder, Module, Opcode, Value},
    tools::libdevice::Libdevice,
};
use warpkiln_toolkit::NvvmArch;

/// Returns what stands for the instruction, or `None` to leave it to the next rule.
type Rule = fn(&Site) -> Option<Value>;

const RULES: [Rule; 9] = [
    hints::rewrite,
    vectors::rewrite,
    atomics::rewrite,
    overlapping_copies::rewrite,
    integer_arithmetic::rewrite,
    bit_operations::rewrite,
    float_bits::rewrite,
    float_maths::rewrite,
    wide_integers::rewrite,
];

/// Applies the rules until none has anything left to do.
pub fn apply(module: &mut Module, libdevice: &Libdevice, arch: NvvmArch) {
    // LLVM's expansion of the widest integers needs legalising in turn.
    loop {
        vectors::scalarise(module);
        while apply_once(module, libdevice, arch) {}
        if !wide_integers::expand_widest(module) {
            break;
        }
    }
}

/// Returns whether anything changed, since what one rule makes may need another.
fn apply_once(module: &Module, libdevice: &Libdevice, arch: NvvmArch) -> bool {
    let mut changed = false;
    for instruction in module.instructions() {
        let opcode = instruction.opcode().expect("an instruction");
        let site = Site {
            module,
            libdevice,
            arch,
            instruction,
            opcode,
            intrinsic: intrinsic_family(instruction),
            operands: if opcode == Opcode::Call {
                instruction.arguments()
            } else {
                instruction.operands()
            },
            builder: Builder::before(instruction),
        };
        if let Some(replacement) = RULES.iter().find_map(|rule| rule(&site)) {
            instruction.replace_with(replacement);
            changed = true;
        }
    }
    changed
}
