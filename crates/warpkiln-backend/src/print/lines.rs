//! Line tables, which become `.loc` directives in the PTX.

use super::{Metadata, Positions, escape};
use crate::{
    analysis::report::is_in_source,
    llvm::{Frame, Location, Opcode, Value},
    nvptx::symbol,
};
use std::{cell::RefCell, collections::HashMap, path::Path};

/// For code that has no source.
pub const NO_FILE: &str = "kernels.rs";

pub struct Lines<'a> {
    metadata: &'a RefCell<Metadata>,
    unit: usize,
    /// The function being printed, and its positions so far.
    current: usize,
    positions: HashMap<Location, Option<usize>>,
}

impl<'a> Lines<'a> {
    pub fn new(metadata: &'a RefCell<Metadata>) -> Self {
        // `LineTablesOnly` would turn on `.target debug`, and with it unoptimised machine code.
        let fields =
            "language: DW_LANG_C_plus_plus, isOptimized: true, emissionKind: DebugDirectivesOnly";
        let unit = compile_unit(&mut metadata.borrow_mut(), fields);
        Self { metadata, unit, current: 0, positions: HashMap::new() }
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
            let file = self::file(&mut self.metadata.borrow_mut(), &file);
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
        subprogram(&mut self.metadata.borrow_mut(), self.unit, [name, linkage_name], file, line)
    }

    fn node(&mut self, text: String) -> usize {
        self.metadata.borrow_mut().node(text)
    }
}

impl Positions for Lines<'_> {
    fn enter(&mut self, function: Value, printed_name: &str) -> usize {
        let mut locations = function.instructions().into_iter().filter_map(Value::location);
        let start = locations.find_map(|location| shown_frames(location).pop());
        let (file, line) = start.map_or((NO_FILE.into(), 0), |frame| (frame.file, frame.line));
        self.current = self.subprogram(&symbol::readable(function), printed_name, &file, line);
        self.positions.clear();
        self.current
    }

    fn of(&mut self, instruction: Value) -> Option<usize> {
        let position = instruction.location().and_then(|location| self.position(location));
        let unknown = format!("!DILocation(line: 0, scope: !{})", self.current);
        position.or_else(|| instruction.is(Opcode::Call).then(|| self.node(unknown)))
    }

    fn variable(&mut self, _: Value) -> Option<usize> {
        None
    }
}

pub fn compile_unit(metadata: &mut Metadata, fields: &str) -> usize {
    let file = file(metadata, Path::new(NO_FILE));
    let unit = metadata.node(format!(
        "distinct !DICompileUnit({fields}, file: !{file}, producer: \"Warpkiln\", runtimeVersion: 0)"
    ));
    // The first number says how a linker merges this flag, and must be nvcc's.
    let version = metadata.node("!{i32 1, !\"Debug Info Version\", i32 3}".into());
    metadata.name("llvm.dbg.cu", [unit]);
    metadata.name("llvm.module.flags", [version]);
    unit
}

/// One with no types. `names` are the one that people read, and the symbol.
pub fn subprogram(
    metadata: &mut Metadata,
    unit: usize,
    names: [&str; 2],
    path: &Path,
    line: u32,
) -> usize {
    let [name, linkage_name] = names.map(|name| escape(name.as_bytes()));
    let (file, ty) = (file(metadata, path), metadata.node("!DISubroutineType(types: !{})".into()));
    metadata.node(format!(
        "distinct !DISubprogram(name: \"{name}\", linkageName: \"{linkage_name}\", scope: !{file}, file: !{file}, \
         line: {line}, type: !{ty}, isDefinition: true, scopeLine: {line}, isOptimized: true, unit: !{unit})"
    ))
}

fn file(metadata: &mut Metadata, path: &Path) -> usize {
    let path = escape(path.as_os_str().as_encoded_bytes());
    metadata.node(format!("!DIFile(filename: \"{path}\", directory: \"\")"))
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
