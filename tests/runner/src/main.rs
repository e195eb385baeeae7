//! Runs the tests of each module in the `modules` folder beside this program, and each program in its
//! `examples` folder. It needs a driver and nothing else: this is the bundle's `run`.

mod chains;
mod faults;
mod gpu;
mod legacy;
mod library;
mod memory;
mod params;
mod supervise;
mod tests;
mod threads;
mod tools;
mod typed;
mod worker;

use anyhow::{Result, ensure};
use clap::Parser;
use differential_harness::TestModule;
use std::{env, fs, path::PathBuf, process::ExitCode};
use supervise::{Job, Tally};
use tests::Kind;

#[derive(Parser)]
struct Arguments {
    /// Run only the tests whose names contain this
    #[arg(default_value = "")]
    filter: String,
    /// Succeed on a machine with no GPU, where every test is skipped
    #[arg(long)]
    allow_skip: bool,
    /// Fail if any test is skipped, but for those that are written for another GPU
    #[arg(long, conflicts_with = "allow_skip")]
    strict: bool,
    /// Run the typed launches, the device library's tests and the examples on the CPU executor
    #[arg(long, conflicts_with_all = ["jit", "modules"])]
    cpu: bool,
    /// Run the differential cases' NVVM IR on this processor, through the JIT of rustc's LLVM
    #[arg(long)]
    jit: bool,
    /// Run under this tool of compute-sanitizer, without the tests that fault on purpose
    #[arg(long, value_name = "TOOL", value_parser = ["memcheck", "racecheck", "synccheck"], conflicts_with_all = ["cpu", "jit"])]
    sanitizer: Option<String>,
    /// Run no tests, but measure what panic messages cost
    #[arg(long)]
    panic_cost: bool,
    /// Run no tests, but measure a typed launch against `cust::launch!`
    #[arg(long)]
    launch_cost: bool,
    /// Take the modules from this folder, and leave out the typed launches and the examples
    #[arg(long, value_name = "FOLDER")]
    modules: Option<PathBuf>,
    /// Run this module's tests in this process, less the first `--done`
    #[arg(long, hide = true)]
    worker: Option<String>,
    #[arg(long, hide = true, default_value_t = 0)]
    done: usize,
    /// Be this small program, which a test watches from outside
    #[arg(long, hide = true)]
    program: Option<String>,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    if let Some(name) = &arguments.program {
        return typed::programs::run(name).map(|()| ExitCode::SUCCESS);
    }
    if arguments.launch_cost {
        return typed::cost::measure().map(|()| ExitCode::SUCCESS);
    }
    let mut typed_tests = typed::tests(arguments.cpu, arguments.sanitizer.is_none());
    typed_tests.retain(|(name, _)| name.contains(&arguments.filter));
    if arguments.worker.as_deref() == Some(typed::NAME) {
        return typed::run(&typed_tests[arguments.done..], arguments.cpu)
            .map(|()| ExitCode::SUCCESS);
    }
    let program = env::current_exe()?;
    let folder = arguments.modules.clone().unwrap_or(program.with_file_name("modules"));
    let modules = if arguments.cpu { Vec::new() } else { TestModule::all_in(&folder)? };
    ensure!(
        !modules.is_empty() || arguments.cpu || arguments.filter.starts_with(typed::NAME),
        "{} has no modules; `cargo xtask gpu-bundle` builds them",
        folder.display()
    );
    if arguments.panic_cost {
        return library::costs::measure(&modules).map(|()| ExitCode::SUCCESS);
    }
    // Each group of tests gets a process. The device library's needs no module on the CPU.
    let mut groups: Vec<_> = modules.iter().map(|module| (&*module.name, Some(module))).collect();
    groups.extend(arguments.cpu.then_some((library::ON_CPU, None)));
    let tests_of = |module: Option<&TestModule>| -> Result<Vec<_>> {
        let mut tests = match module {
            Some(module) => tests::of(module, arguments.jit)?,
            None => tests::within(library::ON_CPU, library::tests(None)),
        };
        tests.retain(|test| test.name.contains(&arguments.filter));
        if arguments.sanitizer.is_some() {
            tests.retain(|test| !test.kind.faults() && !matches!(test.kind, Kind::UnderTool(_)));
        }
        Ok(tests)
    };
    if let Some(&(_, module)) =
        groups.iter().find(|(name, _)| Some(*name) == arguments.worker.as_deref())
    {
        worker::run(module, &tests_of(module)?[arguments.done..], arguments.jit)?;
        return Ok(ExitCode::SUCCESS);
    }

    let mut jobs = Vec::new();
    for (name, module) in groups {
        let tests = tests_of(module)?.into_iter().map(|test| test.name).collect();
        jobs.push(Job::Module { name: name.into(), tests });
    }
    if arguments.modules.is_none() && !arguments.jit {
        let tests = typed_tests.into_iter().map(|(name, _)| name).collect();
        jobs.push(Job::Module { name: typed::NAME.into(), tests });
        let examples =
            fs::read_dir(program.with_file_name("examples")).into_iter().flatten().flatten();
        let examples = examples
            .map(|entry| (format!("example/{}", entry.file_name().display()), entry.path()));
        let examples = examples.filter(|(name, _)| name.contains(&arguments.filter));
        jobs.extend(examples.map(|(name, program)| Job::Example {
            name,
            program,
            on_cpu: arguments.cpu,
        }));
    }
    let count: usize = jobs.iter().map(Job::test_count).sum();
    ensure!(count > 0, "no test's name contains that");

    if arguments.cpu {
        println!("On the CPU executor");
    } else if arguments.jit {
        println!("Through LLVM's JIT");
    } else {
        match warpkiln::raw::init() {
            Err(error) if error.is_no_gpu() => {
                println!(
                    "GPU tests were not run: {error}\n{}",
                    Tally { skipped: count, ..Tally::default() }
                );
                return Ok(if arguments.allow_skip {
                    ExitCode::SUCCESS
                } else {
                    ExitCode::FAILURE
                });
            }
            started => started?,
        }
        println!("{}", gpu::describe()?);
    }
    let room = if arguments.cpu || arguments.jit { usize::MAX } else { gpu::room_for_modules()? };
    let tally = supervise::run_all(&jobs, room, arguments.sanitizer.as_deref())?;
    println!("{tally}");
    let avoidable = tally.skipped - tally.for_other_gpus;
    ensure!(
        !arguments.strict || avoidable == 0,
        "{avoidable} tests were skipped, though this GPU could run them"
    );
    Ok(if tally.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
