//! Gives each module a process, and a new one after a crash or a fault, so that one test's failure is
//! not taken for another's.

use crate::tools;
use rayon::prelude::*;
use std::{
    env, fmt,
    path::PathBuf,
    process::{Command, Output},
};

/// More would only queue for the one GPU.
const MOST_AT_ONCE: usize = 4;

pub enum Job {
    Module { name: String, tests: Vec<String> },
    Example { name: String, program: PathBuf, on_cpu: bool },
}

#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// Those of the skipped that this GPU cannot run.
    pub for_other_gpus: usize,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)?;
        if self.skipped > 0 { write!(f, ", {} skipped", self.skipped) } else { Ok(()) }
    }
}

/// Memory has `room` for that many jobs at once.
pub fn run_all(jobs: &[Job], room: usize, sanitizer: Option<&str>) -> anyhow::Result<Tally> {
    let workers = rayon::current_num_threads().min(room).clamp(1, MOST_AT_ONCE);
    let run = |job: &Job| {
        let reports = job.run(sanitizer);
        print!("{}", reports.iter().map(|report| format!("{report}\n")).collect::<String>());
        reports
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build()?;
    let reports: Vec<_> = pool.install(|| jobs.iter().par_bridge().flat_map_iter(run).collect());
    let count = |word| reports.iter().filter(|report| report.starts_with(word)).count();
    let (passed, skipped) = (count("ok "), count("skip "));
    let skips = reports.iter().filter(|report| report.starts_with("skip "));
    let for_other_gpus =
        skips.filter(|report| report.contains(": it needs compute capability")).count();
    Ok(Tally { passed, skipped, for_other_gpus, failed: reports.len() - passed - skipped })
}

impl Job {
    pub fn test_count(&self) -> usize {
        match self {
            Self::Module { tests, .. } => tests.len(),
            Self::Example { .. } => 1,
        }
    }

    /// Returns a report for each test.
    fn run(&self, sanitizer: Option<&str>) -> Vec<String> {
        match self {
            Self::Module { name, tests } => run_module(name, tests, sanitizer),
            Self::Example { name, program, on_cpu } => {
                vec![match finish(
                    tools::command(program, sanitizer)
                        .env("WARPKILN_DEVICE", if *on_cpu { "cpu" } else { "gpu" }),
                ) {
                    (said, None) => format!(
                        "ok   {name}{}",
                        said.lines().map(|line| format!("\n       {line}")).collect::<String>()
                    ),
                    (said, Some(fault)) if fault.starts_with("exit status: 77:") => {
                        format!("skip {name}: {}", said.trim())
                    }
                    (_, Some(fault)) => format!("FAIL {name}: {fault}"),
                }]
            }
        }
    }
}

fn run_module(name: &str, tests: &[String], sanitizer: Option<&str>) -> Vec<String> {
    let mut reports = Vec::new();
    while reports.len() < tests.len() {
        let before = reports.len();
        let mut worker =
            tools::command(&env::current_exe().expect("this program has a path"), sanitizer);
        worker.args(["--worker", name, "--done", &before.to_string()]).args(env::args_os().skip(1));
        let (said, fault) = finish(&mut worker);
        let is_report =
            |line: &&str| ["ok   ", "FAIL ", "skip "].iter().any(|word| line.starts_with(word));
        reports.extend(said.lines().filter(is_report).map(String::from));
        if let Some(fault) =
            fault.or((reports.len() == before).then(|| "it reported nothing".into()))
        {
            let last = reports[before..].last_mut().filter(|last| last.starts_with("FAIL"));
            if let Some(last) = last.filter(|_| fault.starts_with(tools::FOUND_SOMETHING)) {
                // The worker stopped of its own accord, and the findings say why that test failed.
                *last += &format!("\n{fault}");
                continue;
            }
            if reports.len() == tests.len() {
                // As when a sanitizer has found something, though every answer was right.
                reports.push(format!("FAIL {name}: {fault}"));
            }
            // An error from `main` is one of loading the module, which every test would meet again.
            let count = if fault.starts_with("exit status: 1:") { tests.len() } else { 1 };
            let lost = tests.iter().skip(reports.len()).take(count);
            reports.extend(lost.map(|test| format!("FAIL {test}: {fault}")).collect::<Vec<_>>());
        }
    }
    reports
}

/// What a program printed, and how it failed if it did.
fn finish(command: &mut Command) -> (String, Option<String>) {
    match command.output() {
        Ok(Output { status, stdout, stderr }) => {
            let said = String::from_utf8_lossy(&stdout);
            // compute-sanitizer writes its findings among the program's own output.
            let findings = said.lines().filter(|line| line.starts_with("=====")).take(30);
            let fault = || {
                format!(
                    "{status}: {}{}",
                    String::from_utf8_lossy(&stderr).trim(),
                    findings.map(|line| format!("\n{line}")).collect::<String>()
                )
            };
            (said.to_string(), (!status.success()).then(fault))
        }
        Err(error) => (String::new(), Some(format!("cannot start it: {error}"))),
    }
}
