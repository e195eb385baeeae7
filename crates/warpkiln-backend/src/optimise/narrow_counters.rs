//! Counts a small loop's iterations in 32 bits. ptxas unrolls no loop that counts in 64, as Rust's do.
//!
//! ```text
//! %next = add i64 %k, 1                     %next = add i32 %count, 1
//! %more = icmp ne i64 %next, %end           %more = icmp slt i32 %next, %trip.count
//! ```

use super::{checks::Test, trip_counts::TripCounter};
use crate::{
    analysis::control_flow::Loop,
    llvm::{Block, Builder, IntPredicate::*, Opcode, Type, Value},
};
use std::collections::HashMap;

/// ptxas would leave a longer loop as it is.
pub const LARGEST_UNROLLED: usize = 24;

pub struct NarrowCounter {
    exit: Test,
    entrance: Block,
    iterations: Value,
    /// Whether the loop has just that many.
    pub fits: Value,
}

impl NarrowCounter {
    /// If the loop would gain by one. It has no loop inside it.
    pub fn plan(counting: &TripCounter) -> Option<Self> {
        let TripCounter { builder, home, .. } = *counting;
        let (exit, instructions) = (exit_of(home)?, home.instructions());
        let is_wide = |side: Value| side.ty() == Type::int(64) || side.ty().space().is_some();
        let reads = instructions.iter().any(|instruction| instruction.is(Opcode::Load));
        if !reads || !exit.condition.is(Opcode::ICmp) || !is_wide(exit.condition.operand(0)) {
            return None;
        }
        let found = counting.until_failure_of(exit).filter(|found| !found.repeats.is_constant())?;
        let is_small =
            builder.icmp(Ult, found.repeats, found.repeats.ty().constant(i32::MAX as u32));
        let iterations =
            builder.add(builder.resize(found.repeats, 32), Type::int(32).constant(1u32));
        Some(Self {
            exit,
            entrance: builder.block(),
            iterations,
            fits: builder.freeze(builder.and(found.is_right, is_small)),
        })
    }

    /// Puts it into a copy of the loop, given each instruction's copy.
    pub fn install(&self, original: &Loop, copies: &HashMap<Value, Value>) {
        let (branch, ty) = (copies[&self.exit.branch], Type::int(32));
        let iteration = Builder::before(copies[&original.header.instructions()[0]]).phi(ty);
        let builder = Builder::before(branch);
        let next = builder.add(iteration, ty.constant(1u32));
        iteration.add_incoming(ty.zero(), self.entrance);
        iteration.add_incoming(next, branch.block());
        // The counter of `enumerate` or `position` is then known to be small too.
        let phis = original.header.phis();
        let start = Builder::before(copies[&original.header.instructions()[phis.len()]]);
        for phi in phis.into_iter().filter(|phi| phi.ty() == Type::int(64)) {
            let counts =
                |&(first, step): &(Value, Value)| first.is_constant() && step.as_i64() == Some(1);
            if let Some((first, _)) = original.counter(phi).filter(counts) {
                copies[&phi].replace_uses_with(start.add(start.resize(iteration, 64), first));
            }
        }
        branch.set_operand(
            0,
            builder.icmp(if self.exit.passes_if { Slt } else { Sge }, next, self.iterations),
        );
    }
}

/// The test at the end of each iteration, unless the loop has been told how to unroll.
pub fn exit_of(home: &Loop) -> Option<Test> {
    let [latch] = home.latches[..] else { return None };
    Test::at_end_of(latch, |next| !home.contains(next))
        .filter(|exit| exit.branch.unrolling().is_none())
}
