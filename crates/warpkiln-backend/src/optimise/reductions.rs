//! Turns an atomic operation whose result is unused into a reduction, which the GPU does not answer.
//!
//! ```text
//! atom.relaxed.gpu.add.u32 %old, [%p], 1;     red.relaxed.gpu.add.u32 [%p], 1;
//! ```

use crate::{
    analysis::panic_paths,
    llvm::{Builder, Module, Type, Value},
};

pub fn drop_results(module: &Module) {
    let for_panics = panic_paths::functions(module);
    let mut functions = module.functions();
    functions.retain(|function| !for_panics.contains(function));
    let calls = Vec::from_iter(
        functions
            .into_iter()
            .flat_map(Value::instructions)
            .filter_map(|call| Some((call, call.inline_asm()?))),
    );
    // A fence after a relaxed operation acquires what that has read, and a reduction reads nothing.
    if calls.iter().any(|(_, asm)| asm.text.contains("fence.") || asm.text.contains("membar")) {
        return;
    }
    for (call, asm) in calls.into_iter().filter(|(call, _)| call.users().is_empty()) {
        let Some((name, _)) =
            asm.text.strip_prefix("atom.relaxed.").and_then(|rest| rest.split_once(' '))
        else {
            continue;
        };
        let is_reduction = name
            .split('.')
            .any(|part| matches!(part, "add" | "and" | "or" | "xor" | "min" | "max"));
        let has_plain_operands =
            asm.text.replace(['{', '}'], "").trim_end().ends_with(&format!("{name} $0, [$1], $2;"));
        if let Some((_, inputs)) =
            asm.constraints.split_once(',').filter(|_| is_reduction && has_plain_operands)
        {
            let text = format!("red.relaxed.{name} [${{0}}], ${{1}};");
            Builder::before(call).asm(&text, inputs, Type::void(), &call.arguments());
            call.erase();
        }
    }
}
