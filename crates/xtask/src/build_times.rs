//! Times `warpkiln build` on a small kernel, and nvcc on its twin.

use crate::workspace::{Workspace, run};
use anyhow::{Context, Result, ensure};
use std::{fs, path::PathBuf, process::Command, time::Instant};
use warpkiln_toolkit::{pins::PINS, store};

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
    run(workspace.cargo("build").args(["--release", "--package", "warpkiln-cli"]))?;
    let folder = workspace.empty_folder("build-times")?;
    let device_library = serde_json::json!(workspace.root.join("crates/warpkiln-std"));
    let manifest = format!(
        "[package]\nname = \"saxpy\"\nedition = \"2024\"\n\n[dependencies]\nwarpkiln-std.path = {device_library}\n\n[workspace]\n"
    );
    store::write(&folder.join("Cargo.toml"), manifest.as_bytes())?;
    fs::copy(workspace.root.join("Cargo.lock"), folder.join("Cargo.lock"))?;

    let mut warpkiln = workspace.program(workspace.target.join("release/warpkiln"));
    warpkiln.args(["build", "--arch=sm_90", "--out=rust.ptx"]).current_dir(&folder);
    let mut nvcc = Command::new(find_nvcc(workspace)?);
    nvcc.args(["-O3", "-arch=sm_90", "-ptx", "-o", "twin.ptx"]).current_dir(&folder);
    nvcc.arg(workspace.root.join("benches/twins/saxpy.cu"));

    let (mut times, mut last) = ([const { Vec::new() }; 3], Vec::new());
    for edit in 0..=ROUNDS {
        store::write(
            &folder.join("src/lib.rs"),
            KERNEL.replace("EDIT", &(edit + 2).to_string()).as_bytes(),
        )?;
        let round = [seconds(&mut nvcc)?, seconds(&mut warpkiln)?, seconds(&mut warpkiln)?];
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

fn seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    let output = command.output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(start.elapsed().as_secs_f64())
}

/// The one on the path, or else conda-forge's.
fn find_nvcc(workspace: &Workspace) -> Result<PathBuf> {
    if Command::new("nvcc").arg("--version").output().is_ok() {
        return Ok("nvcc".into());
    }
    let prefix = workspace.target.join("nvcc");
    if !prefix.join("bin/nvcc").exists() {
        let mut micromamba = Command::new("micromamba");
        micromamba.args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel=conda-forge",
            "--prefix",
        ]);
        run(micromamba.arg(&prefix).arg(format!("cuda-nvcc={}", PINS.cuda.default)))
            .context("nvcc is needed; put it, or micromamba, on the path")?;
    }
    Ok(prefix.join("bin/nvcc"))
}
