//! Kernel crates that are written on the spot, and their native answers.

use anyhow::{Context, Result, ensure};
use cuda_builder::CudaBuilder;
use differential_harness::{Expected, Recorded, inputs};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use warpkiln_toolkit::{Compiler, Environment, store};

const HEADER: &str = "#![no_std]\n#![allow(warnings, arithmetic_overflow, unconditional_panic)]\n";
const FEATURES: &str = "#![feature( core_intrinsics, f16, funnel_shifts, portable_simd, float_minimum_maximum, float_algebraic)]\n";

/// A workspace of its own below the target folder.
pub struct ScratchCrate {
    name: String,
    folder: PathBuf,
}

impl ScratchCrate {
    /// Each of `cases` is a name, and the source of a module with a `pub fn run`.
    pub fn new(name: &str, cases: &[(String, String)]) -> Result<Self> {
        let mut source = format!("{FEATURES}extern crate alloc;\n");
        for (name, body) in cases {
            source += &format!("mod {name} {{\n{body}\npub use run as {name};\n}}\n");
        }
        let list: String = cases
            .iter()
            .map(|(name, body)| {
                let place = if body.contains("differential_case::Place") { "(place)" } else { "" };
                format!("{name}::{name}{place},\n")
            })
            .collect();
        let scratch =
            Self::of_kernels(name, &format!("{source}differential_case::cases! {{\n{list}}}\n"))?;
        scratch.write("src/main.rs", include_str!("native_main.rs").replace("CRATE", name))?;
        Ok(scratch)
    }

    /// One that is not run natively.
    pub fn of_kernels(name: &str, source: &str) -> Result<Self> {
        let scratch = Self { name: name.into(), folder: Self::root()?.join(name) };
        scratch.write("src/lib.rs", format!("{HEADER}{source}"))?;
        let [case, std] = ["tests/differential/case", "crates/warpkiln-std"]
            .map(|folder| Path::new(folder).canonicalize());
        let (case, std) = (case.context("this is not the repository's root")?, std?);
        scratch.write(
            "Cargo.toml",
            format!(
                "[package]\nname = \"{name}\"\nedition = \"2024\"\n[workspace]\n\
                 [dependencies]\ndifferential-case = {{ path = {case:?} }}\nwarpkiln-std = {{ path = {std:?} }}\n\
                 [profile.dev]\ndebug = false\nincremental = false\n"
            ),
        )?;
        // For the same versions.
        scratch.write("Cargo.lock", fs::read("Cargo.lock")?)?;
        scratch
            .write(".cargo/config.toml", "build.target-dir = \"../target\"\nterm.quiet = true\n")?;
        Ok(scratch)
    }

    pub fn root() -> Result<PathBuf> {
        let target = Environment::current().path("CARGO_TARGET_DIR").unwrap_or("target".into());
        Ok(std::path::absolute(target.join("test-crates"))?)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        Ok(store::write(&self.folder.join(relative), contents.as_ref())?)
    }

    pub fn builder(&self) -> CudaBuilder {
        CudaBuilder::new(&self.folder)
    }

    /// What the cases give when rustc compiles them for this machine, without optimising.
    pub fn native_answers(&self, input_count: usize) -> Result<Recorded> {
        let words: Vec<_> = inputs(input_count).concat().iter().map(u64::to_string).collect();
        let compiler = Compiler::find(&Environment::current())?;
        let run = |level: u32| {
            let mut cargo = Command::new(&compiler.cargo);
            cargo
                .env("RUSTC", &compiler.rustc)
                .env("RUSTC_BOOTSTRAP", "1")
                .current_dir(&self.folder);
            let setting = format!("--config=profile.dev.package.{}.opt-level={level}", self.name);
            cargo.args(["run", &setting, "--"]).args(&words).output()
        };
        let mut output = run(0)?;
        // A rare random program crashes LLVM's quick x86 code generator.
        if String::from_utf8_lossy(&output.stderr).contains("LLVM ERROR") {
            output = run(1)?;
        }
        ensure!(
            output.status.success(),
            "{} fails natively: {}",
            self.name,
            String::from_utf8_lossy(&output.stderr)
        );
        let parse = |line: &str| {
            let (kernel, outputs) = line.split_once(':').context("a line has no name")?;
            let words = |output: &str| output.split_whitespace().map(str::parse).collect();
            let outputs = outputs.split_terminator(';').map(words).collect::<Result<_, _>>()?;
            Ok((kernel.into(), Expected { outputs, tolerance: 0 }))
        };
        String::from_utf8(output.stdout)?.lines().map(parse).collect::<Result<_>>().map(Recorded)
    }
}
