//! Warpkiln's back end: rustc's LLVM bitcode in, PTX from libnvvm out.
//!
//! Describe the work as a [`Job`] and call [`Job::run`], which does it in a child process.
//! `pipeline/passes.rs` lists everything that is done to a module, in order.

// Each group uses only the groups above it. No stage uses another.

mod job;
mod llvm;

mod analysis;
mod nvptx;
mod tools;
mod transform;

mod cpp;
mod legalise;
mod link;
mod lower;
mod optimise;
mod print;
mod ptx;
mod validate;

mod pipeline;
mod worker;

pub use job::{
    Contents, Cpp, CppInput, Diagnostic, Error, Instance, Item, Job, Options, Program, Progress,
    Stage, TIME_LIMIT_SETTING, diagnostic,
};
pub use pipeline::{Pass, passes};

/// Changes whenever the back end's source does.
pub const SOURCE_HASH: &str = env!("WARPKILN_BACKEND_SOURCE_HASH");

/// An error with its causes, on one line.
fn describe(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
