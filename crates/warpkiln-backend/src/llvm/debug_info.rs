//! Source positions, from rustc's line tables.

use super::{Value, context, copy_text, ffi::*};
use std::{cell::OnceCell, iter::successors, path::PathBuf};

const SUBPROGRAM_KIND: u32 = 17;
// Operand positions, from `DISubprogram` and `DILexicalBlockBase` in DebugInfoMetadata.h.
const PARENT_SCOPE_OPERAND: usize = 1;
const NAME_OPERAND: usize = 2;

/// The folder that the device sysroot's sources are recorded under.
const STANDARD_LIBRARY: &str = "/rustc";

thread_local! {
    /// The folder of `cuda_std`'s sources. Like the context, it is the thread's one module's.
    static DEVICE_LIBRARY: OnceCell<PathBuf> = const { OnceCell::new() };
}

/// Takes a function that is written at the top of that folder.
pub fn locate_device_library(root: Value) {
    let frames =
        root.instructions().into_iter().filter_map(Value::location).flat_map(Location::frames);
    if let Some(frame) = frames.last() {
        DEVICE_LIBRARY.with(|folder| _ = folder.set(frame.file.with_file_name("")));
    }
}

/// A position in one Rust function.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: String,
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
}

impl Frame {
    /// `cuda_std` counts as a part of it.
    pub fn is_in_standard_library(&self) -> bool {
        self.file.starts_with(STANDARD_LIBRARY) || self.is_in_device_library()
    }

    pub fn is_in_device_library(&self) -> bool {
        DEVICE_LIBRARY
            .with(|folder| folder.get().is_some_and(|folder| self.file.starts_with(folder)))
    }
}

/// A position with the calls that it was inlined through. Equal ones have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Location(pub(super) Metadata);

impl Location {
    /// Its own position, then each call that it was inlined through.
    pub fn frames(self) -> Vec<Frame> {
        successors(Some(self.0), |&inner| LLVMDILocationGetInlinedAt(inner)).map(frame).collect()
    }
}

impl Value {
    /// Where an instruction comes from.
    pub fn location(self) -> Option<Location> {
        LLVMInstructionGetDebugLoc(self.instruction()).map(Location)
    }
}

fn frame(location: Metadata) -> Frame {
    let (line, column) = (LLVMDILocationGetLine(location), LLVMDILocationGetColumn(location));
    Frame { line, column, ..frame_of_scope(LLVMDILocationGetScope(location)) }
}

/// With no line.
pub(super) fn frame_of_scope(scope: Metadata) -> Frame {
    let file = LLVMDIScopeGetFile(scope).map(|file| {
        // SAFETY: a `DIFile`, for which LLVM returns the text and its length.
        let folder = unsafe { copy_text(|length| LLVMDIFileGetDirectory(file, length)) };
        // SAFETY: likewise.
        PathBuf::from(folder)
            .join(unsafe { copy_text(|length| LLVMDIFileGetFilename(file, length)) })
    });
    let function = successors(Some(scope), |&scope| {
        operand(scope, PARENT_SCOPE_OPERAND).map(LLVMValueAsMetadata)
    })
    .find(|&scope| LLVMGetMetadataKind(scope) == SUBPROGRAM_KIND)
    .and_then(|subprogram| operand(subprogram, NAME_OPERAND))
    .map(text);
    Frame {
        // Without its generic arguments, which can run to pages.
        function: function.unwrap_or_default().split('<').next().unwrap_or_default().into(),
        file: file.unwrap_or_default(),
        line: 0,
        column: 0,
    }
}

/// Empty for metadata that is no string.
pub(super) fn text(metadata: Value) -> String {
    // SAFETY: LLVM returns the string and its length, or null for other metadata.
    unsafe { copy_text(|length| LLVMGetMDString(metadata, length)) }
}

pub(super) fn operand(node: Metadata, index: usize) -> Option<Value> {
    *operands(node).get(index)?
}

pub(super) fn operands(node: Metadata) -> Vec<Option<Value>> {
    let node = LLVMMetadataAsValue(context(), node);
    let mut operands = vec![None; LLVMGetMDNodeNumOperands(node) as usize];
    // SAFETY: `operands` has room for every operand.
    unsafe { LLVMGetMDNodeOperands(node, operands.as_mut_ptr()) };
    // SAFETY: LLVM has just stored each.
    operands.into_iter().map(|raw| unsafe { Crosses::from_raw(raw) }).collect()
}
