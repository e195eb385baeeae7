//! A function that the linked C++ defines. What is known of it travels in its declaration's section.

use crate::llvm::Value;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Foreign {
    /// The bytes of variables in its deepest chain of calls.
    pub stack: u64,
    pub may_recurse: bool,
    /// The two compilers give a struct different types, so nvJitLink calls through a pointer.
    pub is_indirect: bool,
}

impl Foreign {
    pub fn mark(self, declaration: Value) {
        declaration.set_section(&serde_json::json!(self).to_string());
    }

    pub fn of(function: Value) -> Option<Self> {
        let declaration = Some(function).filter(|own| own.is_function() && own.is_declaration())?;
        serde_json::from_str(&declaration.section()).ok()
    }
}
