//! Times `warpkiln build` on a small kernel and nvcc on its twin, and then `cargo build` on programs with a closure.

use crate::workspace::Workspace;
use anyhow::{Context, Result, ensure};
use std::{fs, path::PathBuf, time::Instant};
use toml_edit::{DocumentMut, value};
use warpkiln_toolkit::{pins::PINS, store};
use xshell::{Cmd, cmd};

const ROUNDS: usize = 21;
const PROGRAM_ROUNDS: usize = 5;
/// The benchmark's saxpy, with a number for each edit to change.
const KERNEL: &str = "use cuda_std::{glam::Vec4, prelude::*};

#[kernel]
pub fn saxpy(a: f32, x: &[Vec4], y: Output<Vec4>) {
    for (i, y) in y {
        *y += a * EDIT.0 * x[i];
    }
}
";

pub fn measure(workspace: &Workspace) -> Result<()> {
    measure_kernel_crate(workspace)?;
    measure_programs(workspace)
}

fn measure_kernel_crate(workspace: &Workspace) -> Result<()> {
    let (Workspace { shell, cargo, .. }, folder) =
        (workspace, workspace.empty_folder("build-times")?);
    cmd!(shell, "{cargo} build --release --package warpkiln-cli").run()?;
    let mut manifest: DocumentMut =
        "[package]\nname = \"saxpy\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n".parse()?;
    manifest["dependencies"]["warpkiln-std"]["path"] =
        value(&*workspace.root.join("crates/warpkiln-std").to_string_lossy());
    shell.write_file(folder.join("Cargo.toml"), manifest.to_string())?;
    shell.copy_file("Cargo.lock", &folder)?;

    let (warpkiln, nvcc) = (workspace.target.join("release/warpkiln"), find_nvcc(workspace)?);
    let (twin, _inside) = (workspace.root.join("benches/twins/saxpy.cu"), shell.push_dir(&folder));
    let warpkiln = cmd!(shell, "{warpkiln} build --arch=sm_90 --out=rust.ptx");
    let nvcc = cmd!(shell, "{nvcc} -O3 -arch=sm_90 -ptx -o twin.ptx {twin}");

    let (mut times, mut last) = ([const { Vec::new() }; 3], Vec::new());
    for edit in 0..=ROUNDS {
        store::write(
            &folder.join("src/lib.rs"),
            KERNEL.replace("EDIT", &(edit + 2).to_string()).as_bytes(),
        )?;
        let round = [seconds(&nvcc)?, seconds(&warpkiln)?, seconds(&warpkiln)?];
        let ptx = fs::read(folder.join("rust.ptx"))?;
        ensure!(ptx != last, "the edit did not reach the PTX");
        last = ptx;
        // The first round compiles the dependencies.
        times.iter_mut().zip(round).filter(|_| edit > 0).for_each(|(all, time)| all.push(time));
    }
    let [theirs, edited, unchanged] = times.map(median);
    println!("| Build to PTX | Seconds | Against nvcc |\n|---|---|---|");
    for (name, time) in
        [("nvcc", theirs), ("After an edit", edited), ("With nothing changed", unchanged)]
    {
        println!("| {name} | {time:.3} | {:.2} |", time / theirs);
    }
    Ok(())
}

/// The closure is in `main`, and there are numbers for an edit to either side to change.
const SMALL: &str = "use warpkiln::prelude::*;
warpkiln::compile_kernels!();
fn main() -> warpkiln::Result<()> {
    let (device, k) = (Device::auto()?, std::env::args().count() as f32);
    let ys = device.upload(&[1.0f32, 2.0, 3.0])?.map(move |x| (x * k + ON_GPU.0).sin())?;
    println!(\"{:?} ON_HOST\", ys.download()?);
    Ok(())
}
";

/// Each program is also built with no GPU code, which is with the macro's line left out.
fn measure_programs(workspace: &Workspace) -> Result<()> {
    let (Workspace { shell, cargo, root, .. }, folder) =
        (workspace, workspace.target.join("build-times-programs"));
    let real = shell.read_file(root.join("tests/builder/tests/one-crate/real.rs"))?;
    let real = real.replace("(0..4)", "(0..ON_GPU)").replace("pixels\"", "pixels ON_HOST\"");
    let mut manifest: DocumentMut =
        shell.read_file(root.join("templates/default/Cargo.toml"))?.parse()?;
    manifest["dependencies"]["warpkiln"]["path"] =
        value(&*root.join("crates/warpkiln").to_string_lossy());
    let further: DocumentMut =
        shell.read_file(root.join("tests/builder/tests/one-crate/dependencies.toml"))?.parse()?;
    further.iter().for_each(|(name, entry)| manifest["dependencies"][name] = entry.clone());
    shell.write_file(folder.join("Cargo.toml"), manifest.to_string())?;
    shell.copy_file(root.join("Cargo.lock"), &folder)?;
    let _inside = shell.push_dir(&folder);

    println!(
        "\n| `cargo build` | No GPU code, seconds | After an edit to host code | After an edit to the closure |\n|---|---|---|---|"
    );
    for (name, source) in [("small", SMALL), ("real", &real)] {
        let build = |program: &str, source: &str, on_host: usize, on_gpu: usize| {
            let source = source
                .replace("ON_HOST", &on_host.to_string())
                .replace("ON_GPU", &(on_gpu + 2).to_string());
            store::write(&folder.join(format!("src/bin/{program}.rs")), source.as_bytes())?;
            seconds(&cmd!(shell, "{cargo} build --bin {program}"))
        };
        let plain = source.replace("warpkiln::compile_kernels!();", "");
        let mut times = [const { Vec::new() }; 3];
        for edit in 0..=PROGRAM_ROUNDS {
            let without = build(&format!("{name}-plain"), &plain, edit, edit)?;
            let (closure, host) =
                (build(name, source, edit, edit)?, build(name, source, edit + 1, edit)?);
            times
                .iter_mut()
                .zip([without, host, closure])
                .filter(|_| edit > 0)
                .for_each(|(all, time)| all.push(time));
        }
        let [without, host, closure] = times.map(median);
        println!(
            "| The {name} program | {without:.2} | {:.2} × | {:.2} × |",
            host / without,
            closure / without
        );
    }
    Ok(())
}

fn median(mut times: Vec<f64>) -> f64 {
    let middle = times.len() / 2;
    *times.select_nth_unstable_by(middle, f64::total_cmp).1
}

fn seconds(command: &Cmd) -> Result<f64> {
    let start = Instant::now();
    command.output()?;
    Ok(start.elapsed().as_secs_f64())
}

/// The one on the path, or else conda-forge's.
fn find_nvcc(workspace: &Workspace) -> Result<PathBuf> {
    if cmd!(workspace.shell, "nvcc --version").read().is_ok() {
        return Ok("nvcc".into());
    }
    let installed = workspace.with_micromamba(
        "nvcc",
        "bin/nvcc",
        &[format!("cuda-nvcc={}", PINS.cuda.default)],
    );
    installed.context("nvcc is needed; put it, or micromamba, on the path")
}
