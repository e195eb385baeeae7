//! CUB's side, which is a process that answers one line for each case that it is asked for.

use crate::timing::Measured;
use anyhow::{Context, Result, bail, ensure};
use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Child, ChildStdout, Command, Stdio},
};

pub struct Twin {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Twin {
    pub fn start(compiled: Option<PathBuf>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let (source, program) = (folder.path().join("cub.cu"), folder.path().join("cub"));
        if compiled.is_none() {
            fs::write(&source, include_str!("../cub.cu"))?;
            let mut nvcc = Command::new("nvcc");
            nvcc.args([
                "-O3",
                "-std=c++17",
                "-arch=native",
                "--extended-lambda",
                "--split-compile=0",
                "-o",
            ]);
            ensure!(
                nvcc.args([&program, &source]).status().context("cannot run nvcc")?.success(),
                "nvcc failed"
            );
        }
        let mut command = Command::new(compiled.unwrap_or(program));
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start the twin")?;
        Ok(Self { answers: BufReader::new(process.stdout.take().expect("it is piped")), process })
    }

    pub fn run(&mut self, case: &str, bytes: usize, len: usize) -> Result<Measured> {
        writeln!(self.process.stdin.as_ref().expect("it is piped"), "{case} {bytes} {len}")?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        let [in_graph, in_calls, checksum] = Vec::from_iter(line.split_whitespace())[..] else {
            bail!("the twin failed at `{case}`")
        };
        Ok(Measured {
            in_graph: in_graph.parse()?,
            in_calls: in_calls.parse()?,
            checksum: checksum.parse()?,
        })
    }
}
