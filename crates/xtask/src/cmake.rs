//! Builds the example in which a C++ kernel calls Rust.

use crate::workspace::Workspace;
use anyhow::Result;
use std::path::PathBuf;
use warpkiln_toolkit::pins::PINS;
use xshell::cmd;

pub const NAME: &str = "cpp_sha256";

/// Returns the program's path.
pub fn build(workspace: &Workspace) -> Result<PathBuf> {
    let Workspace { shell, cargo, target, .. } = workspace;
    // What `warpkiln setup --cpp` installs cannot link a host program.
    let packages =
        ["cmake".into(), "ninja".into(), format!("cuda-nvcc-impl={}", PINS.cuda.default)];
    let cmake = workspace.with_micromamba("cmake", "bin/cmake", &packages)?;
    cmd!(shell, "{cargo} build --quiet --package warpkiln-cli").run()?;
    let programs = [
        ("CMAKE_CUDA_COMPILER", cmake.with_file_name("nvcc")),
        ("CMAKE_MAKE_PROGRAM", cmake.with_file_name("ninja")),
        ("WARPKILN", target.join("debug/warpkiln")),
    ];
    let (programs, folder) =
        (programs.map(|(name, path)| format!("-D{name}={}", path.display())), target.join(NAME));
    // Code from LTO has no PTX to serve a later GPU.
    let architectures = "-DCMAKE_CUDA_ARCHITECTURES=75;80;90;100;120";
    cmd!(shell, "{cmake} -G Ninja -S examples/{NAME} -B {folder} {architectures} {programs...}")
        .run()?;
    cmd!(shell, "{cmake} --build {folder}").run()?;
    Ok(folder.join(NAME))
}
