//! Times `warpkiln build` on a small kernel, and nvcc on its twin.

use crate::workspace::Workspace;
use anyhow::{Context, Result, ensure};
use std::{fs, path::PathBuf, time::Instant};
use toml_edit::{DocumentMut, value};
use warpkiln_toolkit::{pins::PINS, store};
use xshell::{Cmd, cmd};

const ROUNDS: usize = 21;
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
    let [theirs, edited, unchanged] =
        times.map(|mut all| *all.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1);
    println!("| Build to PTX | Seconds | Against nvcc |\n|---|---|---|");
    for (name, time) in
        [("nvcc", theirs), ("After an edit", edited), ("With nothing changed", unchanged)]
    {
        println!("| {name} | {time:.3} | {:.2} |", time / theirs);
    }
    Ok(())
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
