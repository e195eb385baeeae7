//! Finds the user's line for a fault in the IR, and the calls by which a kernel gets there.

use super::reachability::Reach;
use crate::{
    job::diagnostic::{CallChain, Diagnostic, Level, Place, Position},
    llvm::{Frame, Location, Module, Value, ValueKind},
    nvptx::symbol,
};
use std::collections::HashSet;
use warpkiln_abi::symbols;

/// Gathers diagnostics about one state of a module.
pub struct Report {
    pub reach: Reach,
    seen: HashSet<String>,
    found: Vec<Diagnostic>,
}

impl Report {
    pub fn new(module: &Module) -> Self {
        Self { reach: Reach::of(module), seen: HashSet::new(), found: Vec::new() }
    }

    /// Reports a fault at an instruction, or at the first use of a global.
    pub fn error(&mut self, at: Value, message: String, help: &str) {
        self.add(Diagnostic::new(Level::Error, message).with_help(help), &self.reach.path_from(at));
    }

    /// `path` is as [`Reach::path_from`] gives it: from the place in question back to a kernel.
    pub fn warn(&mut self, path: &[Value], message: String, help: &str) {
        self.add(Diagnostic::new(Level::Warning, message).with_help(help), path);
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        self.found
    }

    /// If the user's code gets to it through `std`: the function that it calls there, and that one's module.
    pub fn entry_into_std(&self, at: Value) -> Option<(String, String)> {
        let frames = frames_along(&self.reach.path_from(at));
        let inside = frames.iter().take_while(|frame| frame.is_in_standard_library());
        let in_std = |frame: &Frame| {
            let module = frame.file.strip_prefix("/rustc/library/std/src").ok()?.iter().next()?;
            Some((frame.function.clone(), module.to_str()?.trim_end_matches(".rs").into()))
        };
        inside.filter_map(in_std).last()
    }

    /// A message is given once for each source line.
    fn add(&mut self, mut diagnostic: Diagnostic, path: &[Value]) {
        let mut frames = frames_along(path);
        // How `std` works within is no help.
        let inner = frames.iter().take_while(|frame| frame.is_in_standard_library());
        let last_in_std = inner
            .enumerate()
            .filter(|(_, frame)| frame.file.starts_with("/rustc/library/std"))
            .last();
        frames.drain(..last_in_std.map_or(0, |(position, _)| position));
        let users_own = frames.iter().find(|frame| !frame.is_in_standard_library());
        let place = users_own.map(|frame| (&frame.file, frame.line));
        if !self.seen.insert(format!("{}{place:?}", diagnostic.message)) {
            return;
        }
        diagnostic.places.extend(users_own.map(position).map(Place::at));
        let kernel = path.last().filter(|root| root.is_kernel() && path.len() > 1);
        diagnostic.calls = kernel.map(|&kernel| CallChain {
            kernel: symbol::readable(kernel),
            frames: frames
                .iter()
                .rev()
                .map(|frame| (frame.function.clone(), position(frame)))
                .collect(),
        });
        self.found.push(diagnostic);
    }
}

/// The innermost comes first.
fn frames_along(path: &[Value]) -> Vec<Frame> {
    let sites = path.iter().filter(|value| value.kind() == ValueKind::Instruction);
    sites.flat_map(|&site| nearest_frames(site)).filter(is_in_source).collect()
}

/// Whether somebody wrote it, rather than the optimiser or `#[kernel]`.
pub fn is_in_source(frame: &Frame) -> bool {
    frame.line != 0 && !frame.function.starts_with(symbols::PREFIX)
}

/// An instruction that the optimiser made or merged has no line, so a later one's is used.
pub fn nearest_frames(site: Value) -> Vec<Frame> {
    let following = site.parent_function().instructions().into_iter();
    let following = following.skip_while(|&other| other != site).filter_map(Value::location);
    following
        .map(Location::frames)
        .find(|frames| frames.iter().any(is_in_source))
        .unwrap_or_default()
}

fn position(frame: &Frame) -> Position {
    Position { file: frame.file.clone(), line: frame.line as usize, column: frame.column as usize }
}
