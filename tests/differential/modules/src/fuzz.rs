//! Random programs in batches. One that fails is cut down until no smaller one does.

use crate::{compile::Destination, in_parallel, programs::Program, scratch::ScratchCrate};
use anyhow::{Context, Result, bail, ensure};
use differential_harness::{Suite, Variant};
use std::{fs, path::PathBuf, process::Command};
use warpkiln_backend::passes;
use warpkiln_toolkit::store;

const BATCH: usize = 100;
/// The most simplifications that are built together.
const CANDIDATES: usize = 40;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    destination: Destination,
    /// The `test-runner` program
    #[arg(long, value_name = "PROGRAM")]
    runner: PathBuf,
    /// The first program's seed
    #[arg(long)]
    seed: u64,
    #[arg(long)]
    count: u64,
    /// Keep the modules of about this many programs, to run elsewhere
    #[arg(long, default_value_t = 0)]
    keep: usize,
    /// Run on this machine's GPU, and not through LLVM's JIT
    #[arg(long)]
    gpu: bool,
}

#[derive(clap::Args)]
pub struct BlameArguments {
    /// The `test-runner` program
    #[arg(long, value_name = "PROGRAM")]
    runner: PathBuf,
    #[arg(long)]
    seed: u64,
}

/// One worker's place to build and run.
#[derive(Clone)]
struct Bench<'a> {
    arguments: &'a Arguments,
    name: String,
    variant: Variant,
    disabled_passes: Vec<&'static str>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let seeds: Vec<_> = (arguments.seed..arguments.seed + arguments.count).collect();
    in_parallel(seeds.chunks(BATCH).enumerate().collect(), |worker, (index, seeds)| {
        let bench = Bench::new(arguments, worker, seeds[0]);
        let programs: Vec<_> = seeds.iter().map(|&seed| Program::generate(seed)).collect();
        let failures =
            bench.failures(&programs, (index * BATCH < arguments.keep).then_some(seeds[0]))?;
        println!(
            "seeds {}..={}: {} passed, {} failed",
            seeds[0],
            seeds[seeds.len() - 1],
            seeds.len() - failures.len(),
            failures.len()
        );
        let mut reports = Vec::new();
        for (index, reason) in failures {
            let file = arguments.destination.out.join(format!("seed_{}.rs", seeds[index]));
            let shrunk = bench.shrink(programs[index].clone())?;
            store::write(&file, shrunk.source().as_bytes())?;
            let culprit = bench.culprit(&shrunk)?;
            reports.push(format!("seed {}: {reason}\n{culprit}\nshrunk to {}, which is a test once it is in tests/differential/modules/sources", seeds[index], file.display()));
        }
        ensure!(reports.is_empty(), "{}", reports.join("\n"));
        Ok(())
    })?;
    println!("{} programs gave the host's answers", arguments.count);
    Ok(())
}

pub fn blame(BlameArguments { runner, seed }: &BlameArguments) -> Result<()> {
    let destination =
        Destination { out: ScratchCrate::root()?, prefix: String::new(), no_assemble: true };
    let arguments = Arguments {
        destination,
        runner: runner.clone(),
        seed: *seed,
        count: 1,
        keep: 0,
        gpu: false,
    };
    let (bench, program) = (Bench::new(&arguments, 0, *seed), Program::generate(*seed));
    ensure!(
        !bench.failures(std::slice::from_ref(&program), None)?.is_empty(),
        "that program passes"
    );
    println!("{}", bench.culprit(&program)?);
    Ok(())
}

impl<'a> Bench<'a> {
    fn new(arguments: &'a Arguments, worker: usize, seed: u64) -> Self {
        // By seed, so that a program which is run again by itself meets the same compiler.
        let variant = if seed / BATCH as u64 % 4 == 3 { Variant::Modern } else { Variant::Default };
        Self { arguments, name: format!("fuzz_{worker}"), variant, disabled_passes: Vec::new() }
    }

    /// For a program that fails. It bisects on how many of the optimisations run, as LLVM's `-opt-bisect-limit` does.
    fn culprit(&self, program: &Program) -> Result<String> {
        let optional: Vec<_> =
            passes().filter(|(_, pass)| pass.is_optional).map(|(_, pass)| pass.name).collect();
        let fails_with_first = |count: usize| {
            let bench = Self { disabled_passes: optional[count..].into(), ..self.clone() };
            anyhow::Ok(!bench.failures(std::slice::from_ref(program), None)?.is_empty())
        };
        if fails_with_first(0)? {
            return Ok("it fails with every optimisation off, so look at the passes that `warpkiln passes` lists as needed".into());
        }
        let (mut passing, mut failing) = (0, optional.len());
        while failing - passing > 1 {
            let middle = passing.midpoint(failing);
            *if fails_with_first(middle)? { &mut failing } else { &mut passing } = middle;
        }
        Ok(format!("the first pass that makes it fail is `{}`", optional[passing]))
    }

    fn shrink(&self, mut program: Program) -> Result<Program> {
        'smaller: loop {
            for candidates in program.simplifications().chunks(CANDIDATES) {
                if let Some(&(index, _)) = self.failures(candidates, None)?.first() {
                    program = candidates[index].clone();
                    continue 'smaller;
                }
            }
            return Ok(program);
        }
    }

    /// The positions of the programs that fail, and why. With `keep_as`, the first one's seed, their
    /// module goes into the destination.
    fn failures(&self, programs: &[Program], keep_as: Option<u64>) -> Result<Vec<(usize, String)>> {
        let first = keep_as.unwrap_or(0);
        let cases: Vec<_> = programs
            .iter()
            .zip(first..)
            .map(|(program, seed)| (format!("seed_{seed}"), program.source()))
            .collect();
        let scratch = ScratchCrate::new(&self.name, &cases)?;
        let out = ScratchCrate::root()?.join(format!("{}-modules", self.name));
        let _ = fs::remove_dir_all(&out);
        let name = format!("programs-{first}");
        scratch.native_answers(Program::INPUT_COUNT)?.save(&out, &name)?;
        let destination = Destination { out: out.clone(), ..self.arguments.destination.clone() };
        if let Err(error) = destination.compile(
            &name,
            scratch.builder().disable_passes(&self.disabled_passes),
            Suite::Recorded(name.clone()),
            self.variant,
        ) {
            return self.find_unbuildable(programs, error);
        }
        for file in store::entries_named(&out, "").iter().filter(|_| keep_as.is_some()) {
            store::write(
                &self.arguments.destination.out.join(file.strip_prefix(&out)?),
                &fs::read(file)?,
            )?;
        }

        let mut runner = Command::new(&self.arguments.runner);
        let output = runner
            .arg("--modules")
            .arg(out)
            .args((!self.arguments.gpu).then_some("--jit"))
            .output()?;
        let said = String::from_utf8(output.stdout)?;
        let parse = |line: &str| {
            let (seed, reason) =
                line.strip_prefix("FAIL ")?.split_once("/seed_")?.1.split_once(": ")?;
            Some(((seed.parse::<u64>().ok()? - first) as usize, reason.to_owned()))
        };
        let failures: Vec<_> = said.lines().filter_map(parse).collect();
        let tally =
            format!("{} passed, {} failed", programs.len() - failures.len(), failures.len());
        ensure!(
            said.lines().last() == Some(&tally),
            "the programs were not all run:\n{said}{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(failures)
    }

    fn find_unbuildable(
        &self,
        programs: &[Program],
        error: anyhow::Error,
    ) -> Result<Vec<(usize, String)>> {
        if programs.len() == 1 {
            return Ok(vec![(0, format!("{error:#}"))]);
        }
        let (first, second) = programs.split_at(programs.len() / 2);
        let mut failures = self.failures(first, None)?;
        let later = self.failures(second, None).context("while halving a batch")?.into_iter();
        failures.extend(later.map(|(index, reason)| (first.len() + index, reason)));
        if failures.is_empty() {
            bail!("{error:#}\nnote: each half of that batch builds");
        }
        Ok(failures)
    }
}
