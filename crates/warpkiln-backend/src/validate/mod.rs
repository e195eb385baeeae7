//! Finds what a GPU cannot do. It runs after dead code is gone, so only real uses count.

mod assembly;
mod host_only;
mod placed_statics;
mod stack;

use crate::{
    analysis::{
        reachability::{Reach, globals_named_by},
        report::Report,
    },
    job::diagnostic::{Diagnostic, Level},
    job::{Error, Job},
    llvm::{Module, Opcode, Space, TypeKind, Value},
    nvptx::{
        CONSTANT_BYTES,
        foreign::Foreign,
        launch::{Launch, Launches},
        symbol::{self, readable},
        variables,
    },
    tools::libdevice::Libdevice,
};
use warpkiln_toolkit::NvvmArch;

const STATIC_SHARED_BYTES: u64 = 48 << 10;
/// What the driver promises for device memory. It ignores a larger `.align` without a word.
const LARGEST_ALIGNMENT: u32 = 256;

pub struct Findings {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

pub fn run(
    job: &Job,
    module: &Module,
    launches: &Launches,
    libdevice: &Libdevice,
) -> Result<Findings, Error> {
    host_only::drop_unused_statics(module);
    let mut report = Report::new(module);
    let globals = report.reach.globals.clone();
    for &global in &globals {
        if global.is_declaration() {
            check_declaration(&mut report, job, global, libdevice);
        } else if global.is_function() {
            check_types(&mut report, global);
        } else {
            check_variable(&mut report, global);
            host_only::check_static(&mut report, global);
            check_alignment(&mut report, global);
            placed_statics::check_constant(&mut report, global);
        }
        if global.is_kernel() {
            placed_statics::check_locals(&mut report, global);
            check_kernel(&mut report, module, global, job.options.arch);
            check_launch(&mut report, global, &launches[&global.name()], job.options.arch);
        }
    }
    check_exported_names(&mut report, &globals);
    check_size(&mut report, module, &globals, Space::Constant, CONSTANT_BYTES, "the module");
    assembly::check(&mut report, job)?;
    let warnings = stack::check(&mut report, module, job.options.stack_size);
    let mut errors = report.finish();
    if !module.inline_asm().trim().is_empty() {
        let error = Diagnostic::new(Level::Error, "`global_asm!` is not supported on the GPU");
        errors.push(error.with_help("use `asm!` inside a function"));
    }
    Ok(Findings { errors, warnings })
}

fn check_declaration(report: &mut Report, job: &Job, global: Value, libdevice: &Libdevice) {
    let name = global.name();
    let is_supplied = name.starts_with("llvm.")
        || name == warpkiln_abi::symbols::READ_ONLY
        || name.starts_with(warpkiln_abi::symbols::SCOPE)
        || name == variables::MARKER
        || Foreign::of(global).is_some()
        || symbol::DRIVER_FUNCTIONS.contains(&&*name);
    match libdevice.signature_of(&name) {
        _ if is_supplied && global.is_function() || name == symbol::DYNAMIC_SHARED => {}
        Some(expected) if expected == global.value_type() => {}
        Some(expected) => report.error(
            global,
            format!("`{name}` is declared as `{}`, but libdevice's is `{expected}`", global.value_type()),
            "correct the `extern` declaration",
        ),
        None if host_only::report_system_call(report, global) => {}
        None if job.cpp.is_some() && global.is_function() => report.error(
            global,
            format!("`{}` is declared in Rust, and is not defined in {}", readable(global), job.cpp_inputs()),
            "link the file that defines it, where it must be `extern \"C\" __device__`, and neither `static` nor `inline`",
        ),
        None => report.error(
            global,
            format!("`{}` is not defined for the GPU", readable(global)),
            "a kernel cannot use host libraries; define it in Rust, `link` the CUDA C++ that has it, or put its use behind `#[cfg(not(target_os = \"cuda\"))]`",
        ),
    }
}

fn check_types(report: &mut Report, function: Value) {
    let is_foreign = |value: Value| value.ty().any(&|kind| *kind == TypeKind::Other);
    for instruction in function.instructions() {
        // An intrinsic may take metadata, which is no type of data.
        let operands =
            if instruction.intrinsic().is_some() { Vec::new() } else { instruction.operands() };
        if let Some(value) =
            operands.into_iter().chain([instruction]).find(|&value| is_foreign(value))
        {
            report.error(
                instruction,
                format!("the GPU has no `{}` type", value.ty()),
                "use `f32` or `f64`",
            );
        }
    }
}

fn check_variable(report: &mut Report, variable: Value) {
    let name = readable(variable);
    if variable.is_thread_local() {
        report.error(
            variable,
            format!("`{name}` is thread-local, and a GPU has no thread-local storage"),
            "use a local variable, and pass it to the functions that need it",
        );
    }
    let onward = |variable| {
        Vec::from_iter(globals_named_by(variable).into_iter().filter(|own| !own.is_function()))
    };
    let (mut pending, mut seen) = (onward(variable), std::collections::HashSet::new());
    while let Some(other) = pending.pop() {
        if seen.insert(other) {
            pending.extend(onward(other));
        }
    }
    if seen.contains(&variable) && symbol::demangled(&variable.name()).is_some() {
        report.error(
            variable,
            format!(
                "the value of `{name}` leads back to its own address, which PTX cannot express"
            ),
            "refer to the other static by an index",
        );
    }
    for target in globals_named_by(variable) {
        if target.ty().space() == Some(Space::Shared) {
            report.error(
                variable,
                format!(
                    "a static or constant holds the address of `{}`, which is in shared memory",
                    readable(target)
                ),
                "each block has its own copy, so take the address at run time",
            );
        }
    }
}

fn check_alignment(report: &mut Report, variable: Value) {
    /// The initial value of an aligned local variable is such data, and may lie anywhere.
    fn is_only_copied(data: Value) -> bool {
        let copies = |user: &Value| {
            user.intrinsic().is_some_and(|name| name.starts_with("memcpy"))
                && user.operand(0) != data
        };
        data.users().iter().all(|user| {
            user.is(Opcode::Load) || copies(user) || user.is(Opcode::Gep) && is_only_copied(*user)
        })
    }
    let align = variable.alignment();
    if align > LARGEST_ALIGNMENT
        && variable.ty().space() != Some(Space::Shared)
        && !is_only_copied(variable)
    {
        report.error(
            variable,
            format!("`{}` is aligned to {align} bytes, and the driver aligns a static to at most {LARGEST_ALIGNMENT}", readable(variable)),
            "lower the alignment, or keep the value in a local variable or on the heap",
        );
    }
}

fn check_kernel(report: &mut Report, module: &Module, kernel: Value, arch: NvvmArch) {
    let owner = format!("kernel `{}`", readable(kernel));
    let used = Reach::from_roots(vec![kernel]).globals;
    check_size(report, module, &used, Space::Shared, STATIC_SHARED_BYTES, &owner);

    let limit = if arch.capability() >= 70 { 32_764 } else { 4096 };
    let param_bytes = |(index, param): (usize, Value)| {
        module.size_of(kernel.by_value_type(index).unwrap_or(param.ty()))
    };
    let bytes: u64 = kernel.params().into_iter().enumerate().map(param_bytes).sum();
    if bytes > limit {
        report.error(
            kernel,
            format!("{owner} has {bytes} bytes of parameters, and {arch} allows {limit}"),
            "pass large values by reference, in device memory",
        );
    }
}

fn check_launch(report: &mut Report, kernel: Value, launch: &Launch, arch: NvvmArch) {
    if launch.bounds.cluster != [0; 3] && arch.capability() < 90 {
        report.error(
            kernel,
            format!(
                "kernel `{}` has a `cluster`, which needs sm_90, and this build is for {}",
                readable(kernel),
                arch.sm_name()
            ),
            &assembly::build_for(NvvmArch::Compute90),
        );
    }
}

fn check_size(
    report: &mut Report,
    module: &Module,
    globals: &[Value],
    space: Space,
    limit: u64,
    owner: &str,
) {
    let size = |variable: &Value| module.size_of(variable.value_type());
    let mut statics: Vec<_> =
        globals.iter().copied().filter(|global| global.ty().space() == Some(space)).collect();
    let total = statics.iter().fold(0, |end: u64, variable| {
        end.next_multiple_of(module.alignment_of(*variable).into()) + size(variable)
    });
    if total > limit {
        statics.sort_by_key(|variable| std::cmp::Reverse(size(variable)));
        let list: Vec<_> = statics
            .iter()
            .map(|variable| format!("`{}` ({} bytes)", readable(*variable), size(variable)))
            .collect();
        report.error(
            statics[0],
            format!(
                "{owner} needs {total} bytes of {space} memory, and the limit is {limit}: {}",
                list.join(", ")
            ),
            "make these statics smaller, or move some to global memory",
        );
    }
}

/// Kernels, exported statics and the driver's functions keep their names, and share one namespace.
fn check_exported_names(report: &mut Report, globals: &[Value]) {
    let mut taken = std::collections::HashSet::new();
    for &global in globals.iter().filter(|global| !global.is_local()) {
        let name = readable(global);
        if name.starts_with(symbol::HOST_STATIC) {
            continue;
        } else if !global.is_declaration() && !symbol::is_ptx_identifier(&name) {
            report.error(
                global,
                format!("`{name}` is not a name that PTX allows"),
                "use only ASCII letters, digits and `_`",
            );
        } else if !taken.insert(name.clone()) {
            report.error(
                global,
                format!("two things in the module are named `{name}`"),
                "rename the kernel or the static",
            );
        }
    }
}
