//! Builds the Python packages, and runs their tests and mypy. Without a GPU, the tests that need one are skipped.

use crate::workspace::Workspace;
use anyhow::{Context, Result, ensure};
use warpkiln_toolkit::store;
use xshell::cmd;

const PACKAGES: [&str; 8] =
    ["python=3.12", "pytorch-cpu", "jax", "jaxlib=*=cpu*", "maturin", "mypy", "pip", "pytest"];

/// It leaves the wheels in `target/wheels`.
pub fn test(workspace: &Workspace, release: bool) -> Result<()> {
    let Workspace { shell, cargo, root, target, .. } = workspace;
    let python = workspace
        .with_micromamba("python", "bin/pytest", &PACKAGES.map(String::from))?
        .with_file_name("python");
    let path = std::env::var_os("PATH").unwrap_or_default();
    let _path = shell.push_env(
        "PATH",
        std::env::join_paths(
            [python.with_file_name("")].into_iter().chain(std::env::split_paths(&path)),
        )?,
    );
    let _target = shell.push_env("CARGO_TARGET_DIR", target);

    // It is outside the repository's workspace, as a user's is.
    let (scratch, wheels) = (shell.create_temp_dir()?, workspace.empty_folder("wheels")?);
    let fresh = scratch.path().join("my-norm");
    cmd!(shell, "{cargo} run --quiet --package warpkiln-cli -- new --python {fresh}").run()?;
    let (example, release) = (root.join("examples/fused_norm"), release.then_some("--release"));
    for package in [&fresh, &example, &root.join("examples/pixi")] {
        let _inside = shell.push_dir(package);
        cmd!(shell, "maturin build --quiet --locked {release...} --out {wheels}")
            .env("CARGO_PROFILE_DEV_DEBUG", "line-tables-only")
            .run()?;
    }
    let wheels = store::entries_named(&wheels, "");
    ensure!(
        wheels.iter().all(|wheel| wheel.to_string_lossy().contains("-abi3-manylinux")),
        "not all of {wheels:?} are portable"
    );
    cmd!(shell, "{python} -m pip install --quiet --no-index --no-deps --force-reinstall --root-user-action=ignore {wheels...}").run()?;
    let native =
        cmd!(shell, "{python} -c 'import my_norm._native as native; print(native.__file__)'")
            .read()?;
    let exports = cmd!(shell, "nm --dynamic --defined-only --just-symbols {native}")
        .read()
        .context("nm is needed")?;
    ensure!(exports.lines().all(|symbol| symbol.starts_with("Py")), "{native} exports:\n{exports}");

    // One process has two of the packages.
    let tests = [fresh.join("tests"), example.join("tests")];
    cmd!(shell, "{python} -m pytest --quiet -rs -p no:cacheprovider {tests...}").run()?;
    cmd!(shell, "{python} examples/pixi/main.py numpy").run()?;
    let own = ["bench.py", "train.py", "tests", "python"].map(|name| example.join(name));
    let (fresh, cache) = (["tests", "python"].map(|name| fresh.join(name)), target.join("mypy"));
    Ok(cmd!(shell, "{python} -m mypy --strict --ignore-missing-imports --cache-dir {cache} {own...} {fresh...} examples/pixi/main.py").run()?)
}
