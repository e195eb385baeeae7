//! Errors that point into the user's Rust.

use crate::{
    llvm::{Frame, Module, Value, ValueKind},
    reach::Reach,
    symbol,
};
use std::{collections::HashSet, fs};

/// The folder that the device sysroot's sources are recorded under.
const STANDARD_LIBRARY: &str = "/rustc";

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

    /// Reports a fault at an instruction, or at the first use of a global. A message is given once.
    pub fn error(&mut self, at: Value, message: String, help: &str) {
        if !self.seen.insert(message.clone()) {
            return;
        }
        let path = self.reach.path_from(at);
        let sites = path.iter().filter(|value| value.kind() == ValueKind::Instruction);
        let frames: Vec<_> = sites
            .flat_map(|&site| nearest_frames(site))
            .filter(|frame| frame.line != 0 && !frame.function.starts_with("__warpkiln"))
            .collect();
        let mut text = format!("error: {message}\n");
        if let Some(frame) = frames.iter().find(|frame| !frame.file.starts_with(STANDARD_LIBRARY)) {
            text += &excerpt(frame);
        }
        if let Some(&kernel) = path.last().filter(|root| root.is_kernel() && **root != at) {
            text += &format!("  = note: reached from kernel `{}`\n", symbol::readable(kernel));
            for frame in frames.iter().rev() {
                text += &format!("            in `{}` at {}\n", frame.function, position(frame));
            }
        }
        self.rendered.push(format!("{text}  = help: {help}\n"));
    }

    pub fn finish(self) -> Vec<String> {
        self.rendered
    }
}

/// An instruction that the optimiser made or merged has no line, so its neighbour's stands in.
fn nearest_frames(site: Value) -> Vec<Frame> {
    let following = site.block().instructions().into_iter().skip_while(|&other| other != site);
    following
        .map(Value::frames)
        .find(|frames| frames.iter().any(|frame| frame.line != 0))
        .unwrap_or_default()
}

fn position(frame: &Frame) -> String {
    format!("{}:{}:{}", frame.file.display(), frame.line, frame.column)
}

fn excerpt(frame: &Frame) -> String {
    let mut text = format!(" --> {}\n", position(frame));
    let source = fs::read_to_string(&frame.file).unwrap_or_default();
    if let Some(line) = source.lines().nth(frame.line as usize - 1) {
        let before = line.chars().take(frame.column.saturating_sub(1) as usize);
        let indent: String = before.map(|letter| if letter == '\t' { '\t' } else { ' ' }).collect();
        text += &format!("  |\n  | {line}\n  | {indent}^\n");
    }
    text
}
