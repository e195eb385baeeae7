//! rustc's full debug information: scopes, types and variables.

use super::{Frame, Location, Value, context, debug_info, ffi::*};
use std::iter::successors;

const DECLARE_RECORD: u32 = 1;

/// A node of metadata. The context owns it, so it is always valid.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DebugNode(pub(super) Metadata);

/// A node as LLVM prints it. The C API has no getter for several fields, such as a number's encoding.
pub struct Fields {
    node: DebugNode,
    /// Such as `DIBasicType`.
    pub kind: String,
    /// Each value is as LLVM prints it.
    pub list: Vec<(String, String)>,
}

/// A `#dbg_declare`.
pub struct Declaration {
    pub address: Value,
    pub variable: DebugNode,
    /// The words of a `DIExpression`, which lead from the address to the variable.
    pub steps: Vec<String>,
    pub location: Location,
}

impl DebugNode {
    pub fn fields(self) -> Fields {
        let text = LLVMMetadataAsValue(context(), self.0).to_string();
        let (head, rest) = text.split_once('(').unwrap_or_default();
        // LLVM escapes a quote within a string as `\22`.
        let mut is_quoted = false;
        let items = rest.strip_suffix(')').unwrap_or(rest).split(|letter| {
            is_quoted ^= letter == '"';
            letter == ',' && !is_quoted
        });
        let pair = |item: &str| {
            let (name, value) = item.split_once(": ").unwrap_or(("", item));
            (name.trim().to_owned(), value.trim().to_owned())
        };
        let kind = head.rsplit('!').next().unwrap_or_default().into();
        Fields {
            node: self,
            kind,
            list: items.map(pair).filter(|(_, value)| !value.is_empty()).collect(),
        }
    }

    /// A list's items.
    pub fn operands(self) -> Vec<Option<Self>> {
        let operands = debug_info::operands(self.0).into_iter();
        operands.map(|operand| operand.map(|value| Self(LLVMValueAsMetadata(value)))).collect()
    }

    /// The scope itself, and each that it is in.
    pub fn scopes(self) -> impl Iterator<Item = Fields> {
        successors(Some(self.fields()), |inner| Some(inner.node("scope")?.fields()))
    }

    /// The function that a scope or a variable is in.
    pub fn subprogram(self) -> Option<Self> {
        self.scopes().find(|scope| scope.kind == "DISubprogram").map(|scope| scope.node)
    }

    /// A scope's function and file.
    pub fn frame(self) -> Frame {
        debug_info::frame_of_scope(self.0)
    }
}

impl Fields {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.list.iter().find(|(own, _)| own == name).map(|(_, value)| &**value)
    }

    /// Outside a module, LLVM prints a node as its address.
    pub fn node(&self, name: &str) -> Option<DebugNode> {
        let address = self.get(name).filter(|value| value.starts_with("<0x"))?;
        let mut operands = self.node.operands().into_iter().flatten();
        operands.find(|operand| format!("<{:p}>", operand.0.0) == address)
    }
}

impl Location {
    /// Its own scope, line and column, then those of each call that it was inlined through.
    pub fn scopes(self) -> Vec<(DebugNode, u32, u32)> {
        let read = |own| {
            (
                DebugNode(LLVMDILocationGetScope(own)),
                LLVMDILocationGetLine(own),
                LLVMDILocationGetColumn(own),
            )
        };
        successors(Some(self.0), |&inner| LLVMDILocationGetInlinedAt(inner)).map(read).collect()
    }
}

impl Value {
    /// A function's.
    pub fn subprogram(self) -> Option<DebugNode> {
        assert!(self.is_function());
        LLVMGetSubprogram(self).map(DebugNode)
    }

    pub fn set_location(self, location: Location) {
        LLVMInstructionSetDebugLoc(self.instruction(), Some(location.0));
    }

    /// Those that come just before an instruction.
    pub fn declarations(self) -> Vec<Declaration> {
        let records = successors(LLVMGetFirstDbgRecord(self.instruction()), |&record| {
            LLVMGetNextDbgRecord(record)
        });
        let read = |record| {
            let steps = DebugNode(LLVMDbgVariableRecordGetExpression(record)).fields().list;
            Some(Declaration {
                address: LLVMDbgVariableRecordGetValue(record, 0)?,
                variable: DebugNode(LLVMDbgVariableRecordGetVariable(record)),
                steps: steps.into_iter().map(|(_, word)| word).collect(),
                location: Location(LLVMDbgRecordGetDebugLoc(record)),
            })
        };
        records
            .filter(|&record| LLVMDbgRecordGetKind(record) == DECLARE_RECORD)
            .filter_map(read)
            .collect()
    }
}
