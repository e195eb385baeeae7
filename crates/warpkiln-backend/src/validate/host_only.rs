//! What compiles for the GPU, since it has Linux's `std`, but means something only on the host.

use crate::{
    analysis::report::Report,
    llvm::{Module, Value},
    nvptx::symbol::HOST_STATIC,
};

/// Returns whether it is `std` that uses the undefined symbol. Its name would then tell the user nothing.
pub fn report_system_call(report: &mut Report, global: Value) -> bool {
    let Some((function, module)) = report.entry_into_std(global) else { return false };
    report.error(
        global,
        format!("`{function}` in `std::{module}` needs an operating system, and a GPU has none"),
        "a kernel has no files, threads, locks, clock or thread-local storage; do this on the host, and pass the result",
    );
    true
}

pub fn drop_unused_statics(module: &Module) {
    let is_unused =
        |variable: &Value| variable.name().starts_with(HOST_STATIC) && variable.is_unused();
    // One may be what used another.
    while let Some(variable) = module.variables().into_iter().find(is_unused) {
        variable.delete();
    }
}

pub fn check_static(report: &mut Report, variable: Value) {
    if let Some(name) = variable.name().strip_prefix(HOST_STATIC)
        && !report_system_call(report, variable)
    {
        report.error(
            variable,
            format!("the static `{name}` can change, and the host and the GPU would each have a copy of it"),
            "pass its value to the kernel, or use a buffer or a `#[constant]`; if only this crate's kernels use it, mark it `#[cuda_std::address_space(global)]`",
        );
    }
}
