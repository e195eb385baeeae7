//! Builds that never run what they make, and so need no kernels and no toolkit.

use crate::{
    CudaBuilderError, Result,
    cargo::{arguments, build_script, watch::DOCS_RS},
    embed,
};
use std::path::{Path, PathBuf};
use warpkiln_toolkit::{Environment, Error, store};

/// The documentation of a published crate, or cargo's trial build of a package. In that, a kernel crate that is being
/// packaged too is in a registry that no other cargo can see.
pub fn is_wanted(env: &Environment) -> bool {
    build_script::out_dir(env).is_some()
        && (env.get(DOCS_RS).is_some() || outer_runs(&["package", "publish"]))
}

/// With the tools there, these commands do build the kernels, and so show their errors.
pub fn may_follow(env: &Environment, error: &CudaBuilderError) -> bool {
    let (CudaBuilderError::Toolkit(error)
    | CudaBuilderError::Cargo(warpkiln_cargo::Error::Toolkit(error))) = error
    else {
        return false;
    };
    matches!(
        error,
        Error::NoToolkit { .. } | Error::NoRustSrc { .. } | Error::UntestedCompiler { .. }
    ) && build_script::out_dir(env).is_some()
        && outer_runs(&["check", "c", "clippy", "fix", "doc", "d", "rustdoc"])
}

fn outer_runs(subcommands: &[&str]) -> bool {
    arguments::subcommand(&arguments::of_outer_cargo())
        .is_some_and(|name| subcommands.contains(&name))
}

/// Gives `include_kernels!` and `include_str!` something to include. Returns the PTX's path.
pub fn write(
    env: &Environment,
    embed_in: Option<&Path>,
    copy_to: Option<&Path>,
) -> Result<PathBuf> {
    let out_dir = build_script::out_dir(env).ok_or(CudaBuilderError::NotInBuildScript)?;
    embed_in.map(embed::write_nothing).transpose()?;
    let ptx = copy_to.map_or(out_dir.join("no-kernels.ptx"), PathBuf::from);
    if !ptx.exists() {
        store::write(&ptx, b"")?;
    }
    // cargo keeps one result of a build script for all its commands, and the next may be `build`.
    println!("cargo::rerun-if-changed={}", out_dir.join("never-written").display());
    Ok(ptx)
}
