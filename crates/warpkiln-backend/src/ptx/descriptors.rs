//! Has ptxas load the descriptor for global memory at a kernel's start. It loads that where all accesses have
//! their last common block. After a branch to the general body, the warp may be divided there, so the value
//! could not go into a uniform register, and would take two more instructions for each access.
//!
//! An access beside the call moves that block to the start. It never runs, since no block has zero threads.

use crate::nvptx::symbol::is_general_body_of;
use warpkiln_ptx::{Function, Kind, Statement};

const ACCESS: &str = "{ .reg .pred %never; .reg .b32 %threads; .reg .b64 %nowhere; mov.u32 %threads, %ntid.x; \
    setp.eq.u32 %never, %threads, 0; cvt.u64.u32 %nowhere, %threads; @%never st.global.u32 [%nowhere], %threads; }";

/// Where a kernel that has a fast path calls its general body.
pub fn general_call(function: &Function) -> Option<usize> {
    let is_call = |statement: &Statement| {
        statement
            .instruction()
            .and_then(|each| each.callee())
            .is_some_and(|(name, _)| is_general_body_of(function.name, name))
    };
    function.body.iter().position(is_call).filter(|_| function.is_kernel)
}

pub fn load_early(function: &mut Function) {
    let call = general_call(function);
    // A call and its arguments have braces of their own.
    if let Some(start) =
        call.and_then(|call| function.body[..call].iter().rposition(|each| each.text == "{"))
    {
        function.body.insert(start, Statement::new(Kind::Other, ACCESS.into()));
    }
}
