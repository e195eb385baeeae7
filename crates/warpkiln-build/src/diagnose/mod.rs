//! Finds the cause of a failed cargo run.

mod needs_std;

use crate::{
    CudaBuilderError,
    cargo::{
        archive::{Failure, rendered},
        crate_graph::CrateGraph,
        device::DeviceCargo,
    },
    symptoms::{says_disk_is_full, was_killed},
};
use cargo_metadata::CompilerMessage;
use std::env;

pub fn explain(
    failure: Failure,
    cargo: &DeviceCargo,
    release: bool,
    arguments: &[String],
) -> CudaBuilderError {
    let (status, log, errors, artifacts) = match failure {
        Failure::Cargo { status, log, errors, artifacts } => (status, log, errors, artifacts),
        Failure::Ours(error) => return error,
    };
    // An error with a place in the source is about that source, whatever words it quotes.
    let placeless = errors.iter().filter(|error| error.message.spans.is_empty());
    let placeless: String = placeless.map(rendered).collect();
    let in_lockfile = log.contains(&format!("failed to write {}", cargo.lockfile.display()));
    // These are outside the target folder, and cargo's own message names the file.
    let is_elsewhere = in_lockfile || log.contains("failed to download");
    let is_full = says_disk_is_full(&log) || says_disk_is_full(&placeless);
    if is_full && !is_elsewhere {
        return warpkiln_cargo::Error::DiskFull {
            folder: cargo.target_folder.clone(),
            setting: "CARGO_TARGET_DIR",
            temporary: placeless.contains("linking with").then(env::temp_dir),
        }
        .into();
    } else if was_killed(status) {
        return warpkiln_cargo::Error::Killed("cargo").into();
    } else if errors.is_empty() && log.contains("(signal: 9, SIGKILL") {
        return warpkiln_cargo::Error::Killed("rustc, or a build script,").into();
    } else if in_lockfile && !is_full && cargo.lockfile.exists() {
        return CudaBuilderError::ReadOnlyLockfile(cargo.lockfile.clone());
    } else if !errors.is_empty() && errors.iter().all(lacks_runtime) {
        return CudaBuilderError::NoKernels(cargo.package.clone());
    }

    let diagnostics = if errors.is_empty() {
        "help: cargo's own message, above, says why".into()
    } else if errors.iter().any(needs_std::is_suspect)
        && let Some(graph) = CrateGraph::read(cargo, release, arguments)
    {
        needs_std::report(&graph, &errors, &artifacts)
    } else {
        errors.iter().map(rendered).collect()
    };
    CudaBuilderError::BuildFailed { package: cargo.package.clone(), diagnostics }
}

/// Any `#[kernel]` links `cuda_std`, which has both.
fn lacks_runtime(error: &CompilerMessage) -> bool {
    let message = &error.message.message;
    message.starts_with("`#[panic_handler]` function required")
        || message.starts_with("no global memory allocator")
}
