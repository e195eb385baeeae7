//! Finds the cause of a failed cargo run.

use crate::{
    CudaBuilderError,
    cargo::{
        archive::{Failure, rendered},
        device::DeviceCargo,
        unit_graph::{Crate, name_and_version},
    },
    host::DeviceBuild,
    symptoms::{says_disk_is_full, was_killed},
};
use cargo_metadata::CompilerMessage;
use std::env;
use warpkiln_toolkit::{Compiler, settings};

const ON_HOST: &str = "cfg(not(target_os = \"cuda\"))";

/// For the dependencies of a host program's crate. cargo's own output has not been shown.
pub fn explain_for_program(
    failure: Failure,
    cargo: &DeviceCargo,
    build: &DeviceBuild,
) -> CudaBuilderError {
    let Failure::Cargo { log, errors, .. } = &failure else { return explain(failure, cargo) };
    let has_failed = |member: &&Crate| {
        errors.iter().any(|error| error.package_id.repr == member.id)
            || log
                .contains(&format!("custom build command for `{} v{}", member.name, member.version))
    };
    let failed = Vec::from_iter(build.crates.iter().filter(has_failed));
    let mut text = match errors.first() {
        // Those of someone else's crate can run to hundreds.
        Some(first) if failed.iter().all(|member| !member.is_local()) => rendered(first).into(),
        Some(_) => errors.iter().map(rendered).collect(),
        None => log
            .lines()
            .skip_while(|line| !line.starts_with("error"))
            .take(30)
            .flat_map(|line| [line, "\n"])
            .collect::<String>(),
    };
    for member in &failed {
        let direct = build
            .crates
            .iter()
            .filter(|direct| direct.chain.len() == 2 && leads_to(direct, member, &build.crates));
        let names = Vec::from_iter(
            direct.map(|direct| format!("{} = \"{}\"", direct.name, direct.version)),
        )
        .join("\n          ");
        text += &format!(
            "\nnote: `{}` v{} cannot be compiled for the GPU, and the crate depends on it: {} -> {}\n\
             help: keep it on the host. In Cargo.toml, move these dependencies into this table:\n          \
             [target.'{ON_HOST}'.dependencies]\n          {names}\n      and put `#[{ON_HOST}]` on the code that uses them",
            member.name,
            member.version,
            cargo.package,
            member.chain[1..].join(" -> "),
        );
    }
    let is_compiler_error = !errors.is_empty();
    match explain(failure, cargo) {
        CudaBuilderError::BuildFailed { package, .. } => {
            text.extend(
                note_on_compilers(&cargo.compiler)
                    .filter(|_| is_compiler_error)
                    .map(|note| format!("\n{note}")),
            );
            CudaBuilderError::BuildFailed { package, diagnostics: text }
        }
        other => other,
    }
}

fn leads_to(from: &Crate, to: &Crate, crates: &[Crate]) -> bool {
    let (mut reached, mut next) = (vec![&from.id], 0);
    while let Some(&id) = reached.get(next) {
        let used =
            crates.iter().filter(|member| member.id == *id).flat_map(|member| &member.dependencies);
        let new: Vec<&String> = used.filter(|used| !reached.contains(used)).collect();
        reached.extend(new);
        next += 1;
    }
    reached.contains(&&to.id)
}

/// For a host program's own crate, which compiles for the host.
pub fn explain_own_crate(name: &str, log: &str, compiler: &Compiler) -> CudaBuilderError {
    let errors = log
        .lines()
        .filter(|line| !line.starts_with("warning: ") && !line.starts_with("For more information"));
    let mut diagnostics = errors.collect::<Vec<_>>().join("\n").trim().to_owned();
    diagnostics += &format!(
        "\nhelp: the whole crate is compiled for the GPU too; put `#[{ON_HOST}]` on code that only the host can compile"
    );
    diagnostics.extend(note_on_compilers(compiler).map(|note| format!("\n{note}")));
    CudaBuilderError::BuildFailed { package: name.into(), diagnostics }
}

fn note_on_compilers(compiler: &Compiler) -> Option<String> {
    Some(format!(
        "note: kernels and their dependencies are compiled with Rust {}, so they cannot use what only the host's \
         Rust {} has\nhelp: {} chooses another rustc for them",
        compiler.release(),
        compiler.host.as_ref()?.release(),
        settings::RUSTC
    ))
}

pub fn explain(failure: Failure, cargo: &DeviceCargo) -> CudaBuilderError {
    let (status, log, errors) = match failure {
        Failure::Cargo { status, log, errors } => (status, log, errors),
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

    let mut diagnostics: String = if errors.is_empty() {
        "help: cargo's own message, above, says why".into()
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
    hints.extend(note_on_compilers(&cargo.compiler).filter(|_| !errors.is_empty()));
    hints
}

/// Any `#[kernel]` links `cuda_std`, which has both.
fn lacks_runtime(error: &CompilerMessage) -> bool {
    let message = &error.message.message;
    message.starts_with("`#[panic_handler]` function required")
        || message.starts_with("no global memory allocator")
}
