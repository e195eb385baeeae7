//! Finds kernels whose variables are too large for a stack, or cost much of the GPU's memory there.

use crate::{
    analysis::{
        report::Report,
        stack::{Stacks, size_of_variable},
    },
    job::Diagnostic,
    llvm::{Module, Value},
    nvptx::symbol::readable,
};

/// The driver reserves a kernel's stack for every thread that the GPU can hold. At this size that is
/// 4 GiB on an H100.
const LARGE_STACK_BYTES: u64 = 16 << 10;
/// All the local memory that a thread can have.
const LARGEST_STACK_BYTES: u64 = 512 << 10;

const SHRINK: &str = "keep large arrays in device memory, and pass the kernel a slice";

/// `stated` is the stack size that the builder was given. Returns the warnings.
pub fn check(errors: &mut Report, module: &Module, stated: Option<u64>) -> Vec<Diagnostic> {
    let (mut warnings, stacks) = (Report::new(module), Stacks::of(module));
    for kernel in warnings.reach.globals.clone().into_iter().filter(|global| global.is_kernel()) {
        let bytes = stacks.need(kernel).chain;
        if bytes <= LARGE_STACK_BYTES {
            continue;
        }
        let needs = format!("kernel `{}` needs about {bytes} bytes of stack", readable(kernel));
        let (largest, path) = largest_variable(module, &stacks, kernel);
        if largest > LARGEST_STACK_BYTES {
            errors.error(
                path[0],
                format!("{needs}, and a thread can have {LARGEST_STACK_BYTES}"),
                SHRINK,
            );
        } else if stated.is_none_or(|stated| bytes > stated) {
            let cost = "which the driver reserves for every thread that the GPU can hold";
            let help =
                format!("{SHRINK}; or accept it with `CudaBuilder::stack_size` or `--stack-size`");
            warnings.warn(&path, format!("{needs}, {cost}"), &help);
        }
    }
    warnings.finish()
}

/// The size of the largest variable in the deepest chain, and the path from its first use.
fn largest_variable(module: &Module, stacks: &Stacks, kernel: Value) -> (u64, Vec<Value>) {
    let next = |function: Value| stacks.need(function).deepest;
    let chain: Vec<_> = std::iter::successors(next(kernel), |&(_, target)| next(target)).collect();
    let functions = [kernel].into_iter().chain(chain.iter().map(|&(_, target)| target));
    let instructions = functions.enumerate().flat_map(|(depth, function)| {
        function.instructions().into_iter().map(move |instruction| (depth, instruction))
    });
    let largest = instructions.max_by_key(|&(_, variable)| size_of_variable(module, variable));
    let (depth, variable) = largest.expect("a kernel has a body");
    let calls = chain[..depth].iter().rev().map(|&(call, _)| call);
    // An `alloca` has no line of its own.
    let mut body = variable.parent_function().instructions().into_iter();
    let first_use = body.find(|user| user.operands().contains(&variable)).unwrap_or(variable);
    (
        size_of_variable(module, variable),
        [first_use].into_iter().chain(calls).chain([kernel]).collect(),
    )
}
