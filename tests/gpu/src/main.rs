//! Runs every GPU test, and each program in the `examples` folder beside this one. It needs a driver
//! and nothing else: this is the bundle's `run`.

mod differential;
mod faults;
mod gpu;
mod memory;
mod params;
mod threads;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use gpu::{Gpu, Variant};
use std::{
    env, fs,
    path::PathBuf,
    process::{Command, ExitCode},
};

#[derive(Parser)]
struct Arguments {
    /// Run only the tests whose names contain this
    filter: Option<String>,
    /// Succeed on a machine with no GPU, where every test is skipped
    #[arg(long)]
    allow_skip: bool,
    /// Run the one test with exactly this name, in this process
    #[arg(long, hide = true)]
    alone: Option<String>,
}

type Check = Box<dyn Fn(&Gpu) -> Result<()>>;

enum Test {
    Kernel(Variant, Check),
    /// A trap spoils the context, so this needs a process of its own.
    Fault(Variant, Check),
    Example(PathBuf),
}

fn tests() -> Vec<(String, Test)> {
    let mut tests = Vec::new();
    for variant in Variant::ALL {
        let plain = params::TESTS.iter().chain(memory::TESTS).chain(threads::TESTS);
        let plain = plain.map(|&(name, check)| (name, Box::new(check) as Check));
        let kernels = plain
            .chain(differential::tests(variant))
            .map(|(name, check)| (name, Test::Kernel(variant, check)));
        let faults = faults::tests(variant)
            .into_iter()
            .map(|(name, check)| (name, Test::Fault(variant, check)));
        tests.extend(
            kernels.chain(faults).map(|(name, test)| (format!("{}/{name}", variant.name()), test)),
        );
    }
    let folder =
        env::current_exe().map(|program| program.with_file_name("examples")).and_then(fs::read_dir);
    let mut examples: Vec<_> = folder.into_iter().flatten().flatten().collect();
    examples.sort_by_key(fs::DirEntry::file_name);
    tests.extend(examples.iter().map(|entry| {
        (format!("example/{}", entry.file_name().display()), Test::Example(entry.path()))
    }));
    tests
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let mut tests = tests();
    if let Some(wanted) = arguments.alone {
        let Some((_, Test::Fault(variant, check))) =
            tests.into_iter().find(|(name, _)| *name == wanted)
        else {
            anyhow::bail!("no test named `{wanted}` runs alone");
        };
        let _context = warpkiln::quick_init()?;
        return check(&Gpu::load(variant)?).map(|()| ExitCode::SUCCESS);
    }
    tests.retain(|(name, _)| name.contains(arguments.filter.as_deref().unwrap_or("")));
    ensure!(!tests.is_empty(), "no test's name contains that");

    let _context = match warpkiln::quick_init() {
        Err(error) if error.is_no_gpu() => {
            println!(
                "GPU tests were not run: {error}\n0 passed, 0 failed, {} skipped",
                tests.len()
            );
            return Ok(if arguments.allow_skip { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        context => context?,
    };
    println!("{}", gpu::describe()?);
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    let mut loaded = None;
    for (name, test) in tests {
        if let Test::Kernel(variant, _) | Test::Fault(variant, _) = test
            && let Some(reason) = variant.why_not_here()?
        {
            println!("skip {name}: {reason}");
            skipped += 1;
            continue;
        }
        match run(&name, &test, &mut loaded) {
            Ok(said) => {
                println!("ok   {name}{said}");
                passed += 1;
            }
            Err(error) => {
                println!("FAIL {name}: {error:#}");
                failed += 1;
            }
        }
    }
    println!(
        "{passed} passed, {failed} failed{}",
        if skipped > 0 { format!(", {skipped} skipped") } else { String::new() }
    );
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns what the test has to say.
fn run(name: &str, test: &Test, loaded: &mut Option<Gpu>) -> Result<String> {
    let output = match test {
        Test::Kernel(variant, check) => {
            let gpu = match loaded.take() {
                Some(gpu) if gpu.variant == *variant => gpu,
                _ => Gpu::load(*variant)?,
            };
            return check(loaded.insert(gpu)).map(|()| String::new());
        }
        Test::Fault(..) => Command::new(env::current_exe()?).args(["--alone", name]).output(),
        Test::Example(program) => Command::new(program).output(),
    };
    let output = output.context("cannot start it")?;
    ensure!(
        output.status.success(),
        "{}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout)
        .lines()
        .map(|line| format!("\n       {line}"))
        .collect())
}
