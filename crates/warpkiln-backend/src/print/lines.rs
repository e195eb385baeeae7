//! Line tables, which become `.loc` directives in the PTX.

use super::{Metadata, escape};
use crate::{
    analysis::report::is_in_source,
    llvm::{Frame, Location, Opcode, Value},
    nvptx::symbol,
};
use std::{cell::RefCell, collections::HashMap, path::Path};

pub struct Lines<'a> {
    metadata: &'a RefCell<Metadata>,
    unit: usize,
    /// The function being printed, and its positions so far.
    current: usize,
    positions: HashMap<Location, Option<usize>>,
}

impl<'a> Lines<'a> {
    pub fn new(metadata: &'a RefCell<Metadata>) -> Self {
        let mut lines = Self { metadata, unit: 0, current: 0, positions: HashMap::new() };
        let file = lines.file(Path::new("kernels.rs"));
        // `LineTablesOnly` would turn on `.target debug`, and with it unoptimised machine code.
        lines.unit = lines.node(format!(
            "distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !{file}, producer: \"Warpkiln\", \
             isOptimized: true, runtimeVersion: 0, emissionKind: DebugDirectivesOnly)"
        ));
        let version = lines.node("!{i32 2, !\"Debug Info Version\", i32 3}".into());
        metadata.borrow_mut().name("llvm.dbg.cu", [lines.unit]);
        metadata.borrow_mut().name("llvm.module.flags", [version]);
        lines
    }

    /// Starts on a function, and returns what follows its attributes.
    pub fn enter(&mut self, function: Value, printed_name: &str) -> String {
        let mut locations = function.instructions().into_iter().filter_map(Value::location);
        let start = locations.find_map(|location| shown_frames(location).pop());
        let (file, line) = start.map_or(("kernels.rs".into(), 0), |frame| (frame.file, frame.line));
        self.current = self.subprogram(&symbol::readable(function), printed_name, &file, line);
        self.positions.clear();
        format!(" !dbg !{}", self.current)
    }

    /// What follows an instruction of the current function.
    pub fn attachment(&mut self, instruction: Value) -> String {
        let position = instruction.location().and_then(|location| self.position(location));
        // The verifier wants a position on every call that could be inlined.
        let unknown = format!("!DILocation(line: 0, scope: !{})", self.current);
        let position =
            position.or_else(|| instruction.is(Opcode::Call).then(|| self.node(unknown)));
        position.map(|id| format!(", !dbg !{id}")).unwrap_or_default()
    }

    fn position(&mut self, location: Location) -> Option<usize> {
        if let Some(&known) = self.positions.get(&location) {
            return known;
        }
        let mut caller = None;
        for Frame { function, file, line, column } in shown_frames(location).into_iter().rev() {
            let (scope, inlined_at) = match caller {
                None => (self.current, String::new()),
                Some(id) => {
                    (self.subprogram(&function, &function, &file, 0), format!(", inlinedAt: !{id}"))
                }
            };
            // A macro puts lines of one file into a function of another.
            let file = self.file(&file);
            let scope = self.node(format!(
                "!DILexicalBlockFile(scope: !{scope}, file: !{file}, discriminator: 0)"
            ));
            caller = Some(self.node(format!(
                "!DILocation(line: {line}, column: {column}, scope: !{scope}{inlined_at})"
            )));
        }
        self.positions.insert(location, caller);
        caller
    }

    fn subprogram(&mut self, name: &str, linkage_name: &str, file: &Path, line: u32) -> usize {
        let [name, linkage_name] = [name, linkage_name].map(|name| escape(name.as_bytes()));
        let (file, ty) = (self.file(file), self.node("!DISubroutineType(types: !{})".into()));
        self.node(format!(
            "distinct !DISubprogram(name: \"{name}\", linkageName: \"{linkage_name}\", scope: !{file}, file: !{file}, \
             line: {line}, type: !{ty}, isDefinition: true, scopeLine: {line}, isOptimized: true, unit: !{})",
            self.unit
        ))
    }

    fn file(&mut self, path: &Path) -> usize {
        let path = escape(path.as_os_str().as_encoded_bytes());
        self.node(format!("!DIFile(filename: \"{path}\", directory: \"\")"))
    }

    fn node(&mut self, text: String) -> usize {
        self.metadata.borrow_mut().node(text)
    }
}

/// Innermost first. What is inlined from `core` counts as its caller's line: nobody looks for a bad
/// store in `ptr::write`, or for a slow loop in `Range::next`.
fn shown_frames(location: Location) -> Vec<Frame> {
    let mut frames = location.frames();
    frames.retain(is_in_source);
    if !frames.iter().all(Frame::is_in_standard_library) {
        frames.retain(|frame| !frame.is_in_standard_library());
    }
    frames
}
