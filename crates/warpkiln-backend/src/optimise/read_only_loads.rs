//! Sends loads from a kernel's `noalias readonly` pointers through the read-only cache.
//!
//! rustc gives that pair only to a `&T` with no `UnsafeCell` inside, so atomics never get here.
//!
//! ```text
//! %x = load float, ptr %a                   %x = load float, ptr %a, !invariant.load !{}
//! ```

use crate::{
    analysis::pointers::derived_only_from,
    llvm::{InlineAsm, Module, Opcode, Value},
};
use warpkiln_abi::symbols::READ_ONLY;

/// `Wide::load`, which is assembly because libnvvm would take a plain load of bytes apart.
const WIDE_LOAD: &str = "ld.v4.b32 { ${0}, ${1}, ${2}, ${3} }, [${4}];";
const READ_ONLY_WIDE_LOAD: &str = "{ .reg .b64 global; cvta.to.global.u64 global, ${4}; \
    ld.global.nc.v4.b32 { ${0}, ${1}, ${2}, ${3} }, [global]; }";

pub fn mark_loads(module: &Module) {
    let mut roots = module.calls_of(READ_ONLY);
    for kernel in module.functions().into_iter().filter(|function| function.is_kernel()) {
        for (index, param) in kernel.params().into_iter().enumerate() {
            if kernel.is_read_only_param(index) && kernel.by_value_type(index).is_none() {
                roots.push(param);
            }
        }
    }
    let users = Vec::from_iter(derived_only_from(&roots).into_iter().flat_map(Value::users));
    for user in users {
        if user.is(Opcode::Load) && !user.flags().contains(&"volatile") {
            user.set_metadata_flag("invariant.load");
        } else if let Some(asm) = user.inline_asm().filter(|asm| asm.text == WIDE_LOAD) {
            let read_only = InlineAsm { text: READ_ONLY_WIDE_LOAD.into(), ..asm };
            user.set_operand(1, read_only.callee(user.call_type()));
        }
    }
}
