//! Errors and warnings that point into the user's Rust.

use crate::{
    llvm::{Frame, Location, Module, Value, ValueKind},
    reach::Reach,
    symbol,
};
use std::{collections::HashSet, fs};
use warpkiln_abi::symbols;

/// Gathers diagnostics about one state of a module.
pub struct Report {
    pub reach: Reach,
    seen: HashSet<String>,
    rendered: Vec<String>,
}

impl Report {
    pub fn new(module: &Module) -> Self {
        Self { reach: Reach::of(module), seen: HashSet::new(), rendered: Vec::new() }
    }

    /// Reports a fault at an instruction, or at the first use of a global.
    pub fn error(&mut self, at: Value, message: String, help: &str) {
        self.add(format!("error: {message}"), &self.reach.path_from(at), help);
    }

    /// `path` is as [`Reach::path_from`] gives it: from the place in question back to a kernel.
    pub fn warn(&mut self, path: &[Value], message: String, help: &str) {
        self.add(format!("warning: {message}"), path, help);
    }

    pub fn finish(self) -> Vec<String> {
        self.rendered
    }

    /// A heading is given once for each source line.
    fn add(&mut self, heading: String, path: &[Value], help: &str) {
        let sites = path.iter().filter(|value| value.kind() == ValueKind::Instruction);
        let mut frames: Vec<_> = sites.flat_map(|&site| nearest_frames(site)).collect();
        frames.retain(is_in_source);
        let users_own = frames.iter().find(|frame| !frame.is_in_standard_library());
        let place = users_own.map(|frame| (&frame.file, frame.line));
        if !self.seen.insert(format!("{heading}{place:?}")) {
            return;
        }
        let mut text = format!("{heading}\n{}", users_own.map(excerpt).unwrap_or_default());
        if let Some(&kernel) = path.last().filter(|root| root.is_kernel() && path.len() > 1) {
            text += &format!("  = note: reached from kernel `{}`\n", symbol::readable(kernel));
            for frame in frames.iter().rev() {
                text += &format!("            in `{}` at {}\n", frame.function, position(frame));
            }
        }
        self.rendered.push(format!("{text}  = help: {help}\n"));
    }
}

/// Whether somebody wrote it, rather than the optimiser or `#[kernel]`.
pub fn is_in_source(frame: &Frame) -> bool {
    frame.line != 0 && !frame.function.starts_with(symbols::PREFIX)
}

/// An instruction that the optimiser made or merged has no line, so a later one's stands in.
pub fn nearest_frames(site: Value) -> Vec<Frame> {
    let following = site.parent_function().instructions().into_iter();
    let following = following.skip_while(|&other| other != site).filter_map(Value::location);
    following
        .map(Location::frames)
        .find(|frames| frames.iter().any(is_in_source))
        .unwrap_or_default()
}

fn position(frame: &Frame) -> String {
    format!("{}:{}:{}", frame.file.display(), frame.line, frame.column)
}

fn excerpt(frame: &Frame) -> String {
    let margin = " ".repeat(frame.line.to_string().len());
    let mut text = format!("{margin}--> {}\n", position(frame));
    let source = fs::read_to_string(&frame.file).unwrap_or_default();
    if let Some(line) = source.trim_start_matches('\u{feff}').lines().nth(frame.line as usize - 1) {
        let before = line.chars().take(frame.column.saturating_sub(1) as usize);
        let indent: String = before.map(|letter| if letter == '\t' { '\t' } else { ' ' }).collect();
        text += &format!("{margin} |\n{} | {line}\n{margin} | {indent}^\n", frame.line);
    }
    text
}
