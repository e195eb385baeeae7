//! Warpkiln's back end: rustc's LLVM bitcode in, PTX from libnvvm out.
//!
//! Describe the work as a [`Job`] and call [`Job::run`], which does it in a child process.
//! `pipeline.rs` lists the stages.

mod analysis;
mod call_graph;
mod contents;
mod diagnostic;
mod error;
mod expansion;
mod flow;
mod inlining;
mod job;
mod launch;
mod legalise;
mod libdevice;
mod link;
mod llvm;
mod lower;
mod nvvm;
mod occupancy;
mod optimise;
mod pipeline;
mod print;
mod ptx;
mod ptxas;
mod reach;
mod symbol;
mod usage;
mod validate;
mod worker;

pub use contents::{Contents, Item};
pub use error::Error;
pub use job::{Job, Options, Stage, TIME_LIMIT_SETTING};
pub use usage::Usage;

/// Changes whenever the back end's source does.
pub const SOURCE_HASH: &str = env!("WARPKILN_BACKEND_SOURCE_HASH");

/// An error with its causes, on one line.
fn describe(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
