//! libnvvm's output: one reader, and the repairs that work on what it reads.

mod reader;
mod repairs;
mod unset_registers;

pub use reader::{Function, Instruction, Ptx};

/// Rewrites what ptxas, and so the driver, would get wrong.
pub fn repair(text: &str) -> String {
    let mut ptx = Ptx::parse(text);
    for function in &mut ptx.functions {
        unset_registers::clear(function);
        repairs::apply(function);
    }
    ptx.to_string()
}
