//! A library with kernels, and a program that uses it.

use crate::{Project, manifest, repository, succeeds};
use std::{fs, process::Command};

pub const KERNELS: &str = "#![no_std]
use cuda_std::prelude::*;
pub const STEP: u32 = if cfg!(feature = \"large\") { 7000001 } else { 3000001 };
#[kernel] pub fn raise(values: Output<u32>) { for (_, value) in values { *value += STEP } }";

const LIBRARY: &str = "warpkiln::include_kernels!(Kernels);
pub const PTX: &str = <Kernels as warpkiln::Image>::PTX;
pub fn raise(value: u32) -> warpkiln::Result<u32> {
    let device = warpkiln::Device::cpu();
    let mut values = device.upload(&[value])?;
    device.load::<Kernels>()?.kernel::<raise_kernels::RaiseKernel>()?.launch(1, (&mut values,))?;
    Ok(values.download()?[0])
}";

/// In the folder `raise`, with no lock file. `source` gives the keys that say where one of Warpkiln's crates is.
pub fn write_library(project: &Project, source: impl Fn(&str) -> String) {
    let ours = |name: &str| {
        format!("{name} = {{ {}, version = \"0.1\", default-features = false }}\n", source(name))
    };
    let rest = format!(
        "[workspace]\n[features]\nlarge = [\"raise-kernels/large\"]\n\
         [dependencies]\nraise-kernels = {{ path = \"kernels\", version = \"0.0.0\" }}\n{}[build-dependencies]\n{}",
        ours("warpkiln"),
        ours("warpkiln-build")
    );
    project.write_crate("raise", &rest, LIBRARY);
    project.write("raise/build.rs", "fn main() { cuda_builder::CudaBuilder::for_dependency(\"raise-kernels\").embed().unwrap() }");
    let rest = format!("[features]\nlarge = []\n[dependencies]\n{}", ours("warpkiln-std"));
    project.write("raise/kernels/Cargo.toml", manifest("raise-kernels", &rest));
    project.write("raise/kernels/src/lib.rs", KERNELS);
}

/// In the folder `app`.
pub fn write_program(project: &Project, rest: &str) {
    project.write(
        "app/Cargo.toml",
        manifest("library-user", &format!("[workspace]\n[dependencies]\n{rest}")),
    );
    project.write(
        "app/src/main.rs",
        "fn main() { println!(\"gives {:?};\\n{}\", raise::raise(1), raise::PTX) }",
    );
    fs::copy(repository().join("Cargo.lock"), project.path("app/Cargo.lock")).unwrap();
}

#[track_caller]
pub fn both_add(step: u32, command: &mut Command) {
    let said = succeeds(command);
    assert!(
        said.contains(&format!("gives Ok({});", step + 1)) && said.contains(&format!(", {step};")),
        "{said}"
    );
}
