//! Hands `#[unroll]` to LLVM. The macro leaves a marker in the loop's body, and LLVM wants metadata on
//! its back edges.

use crate::{
    analysis::control_flow::Flow,
    llvm::{Module, Unrolling},
};
use warpkiln_abi::symbols::UNROLL;

pub fn mark_loops(module: &Module) {
    for marker in module.calls_of(UNROLL) {
        let unrolling = match marker.operand(0).as_u64().expect("a constant") {
            0 => Unrolling::Wanted,
            1 => Unrolling::Never,
            count => Unrolling::By(count as u32),
        };
        let loops = Flow::of(marker.parent_function()).loops();
        if let Some(innermost) = loops.iter().rfind(|around| around.contains(marker.block())) {
            unrolling.attach_to(&innermost.back_edges());
        }
        marker.erase();
    }
}
