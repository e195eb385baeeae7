//! Finds the cause of a failed cargo run.

mod needs_std;

use crate::{
    CudaBuilderError,
    cargo::{
        archive::{Failure, rendered},
        crate_graph::CrateGraph,
        device::DeviceCargo,
        unit_graph::name_and_version,
    },
    symptoms::{says_disk_is_full, was_killed},
};
use cargo_metadata::CompilerMessage;
use std::env;
use warpkiln_toolkit::settings;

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

    let mut diagnostics = if errors.is_empty() {
        "help: cargo's own message, above, says why".into()
    } else if errors.iter().any(needs_std::is_suspect)
        && let Some(graph) = CrateGraph::read(cargo, release, arguments)
    {
        needs_std::report(&graph, &errors, &artifacts)
    } else {
        errors.iter().map(rendered).collect()
    };
    diagnostics.extend(hints(cargo, &errors).iter().flat_map(|hint| ["\n", hint]));
    CudaBuilderError::BuildFailed { package: cargo.package.clone(), diagnostics }
}

/// For causes that rustc cannot know of.
fn hints(cargo: &DeviceCargo, errors: &[CompilerMessage]) -> Vec<String> {
    let says = |words: &[&str]| {
        errors.iter().any(|error| words.iter().all(|word| rendered(error).contains(word)))
    };
    let is_published = |error: &CompilerMessage| {
        name_and_version(&error.package_id.repr).is_some_and(|(name, _)| name == "cuda_std")
    };
    if errors.iter().any(is_published) {
        return vec![
            "help: that is the published `cuda_std`, which only Rust-CUDA can compile. In the root Cargo.toml, under \
             [patch.crates-io], take `cuda_std` from Warpkiln's `crates/cuda_std`, or from its git URL"
                .into(),
        ];
    }
    let mut hints = Vec::new();
    if says(&["register_attr"]) {
        hints.push(
            "help: delete `feature(register_attr)` and `register_attr(nvvm_internal)` from the top of the crate. Rust no \
             longer has them, and Warpkiln needs neither"
                .into(),
        );
    }
    if says(&["E0659", "cuda_std::"]) {
        hints.push(
            "help: `cuda_std` has that name too, which Rust-CUDA's did not. Import your own by name, as in \
             `use crate::grid;`, and it wins over every `*`"
                .into(),
        );
    }
    if says(&["E0308", "versions of crate `glam`"]) {
        hints.push(
            "help: give `cuda_std` the feature for your glam, such as `features = [\"glam-0.33\"]`"
                .into(),
        );
    }
    if let Some(host) = cargo.compiler.host.as_ref().filter(|_| !errors.is_empty()) {
        hints.push(format!(
            "note: kernels and their dependencies are compiled with Rust {}, so they cannot use what only the host's \
             Rust {} has\nhelp: {} chooses another rustc for them",
            cargo.compiler.release(),
            host.release(),
            settings::RUSTC
        ));
    }
    hints
}

/// Any `#[kernel]` links `cuda_std`, which has both.
fn lacks_runtime(error: &CompilerMessage) -> bool {
    let message = &error.message.message;
    message.starts_with("`#[panic_handler]` function required")
        || message.starts_with("no global memory allocator")
}
