//! Installs what is missing into the user's cache, with the package clients that they have.

mod client;
mod cpp;

pub use cpp::ensure_cpp_tools;

use crate::{
    Compiler, CudaRelease, Environment, Error, IoContext, Result, Toolkit, compiler, cuda,
    pins::PINS, settings, store,
};
use client::{Client, Package};
use std::{
    fs,
    path::{Path, PathBuf},
};

const LICENCE_NOTICE: &str = "CUDA comes under NVIDIA's licence, not Warpkiln's. \
    Using it means accepting https://docs.nvidia.com/cuda/eula/";

/// Installs the pinned toolkit unless the user has chosen another, and returns the one that builds will use.
///
/// A toolkit that merely happens to be on the machine is no choice: Warpkiln may never have been tested with it.
pub fn ensure_toolkit(env: &Environment) -> Result<Toolkit> {
    let requested = CudaRelease::requested(env)?;
    let found = Toolkit::find(env);
    if env.get(settings::TOOLKIT).is_some() || requested.is_some() && found.is_ok() {
        return found;
    }
    let pin = PINS.cuda.get(requested.unwrap_or(PINS.cuda.default))?;
    let destination = cuda::install_folder(&env.cache()?, &pin.version);
    store::populate(
        &destination,
        |folder| Toolkit::open(folder).is_ok(),
        |folder| {
            eprintln!("warpkiln: {LICENCE_NOTICE}");
            install(env, &Package::Cuda(pin), folder, |root| {
                let toolkit = Toolkit::open(root)?.if_of_one_release()?;
                let files = [
                    (toolkit.libnvvm, cuda::LIBNVVM),
                    (toolkit.libdevice, cuda::LIBDEVICE),
                    (toolkit.ptxas, cuda::PTXAS),
                ];
                files.iter().try_for_each(|(from, to)| copy_tree(from, &folder.join(to)))
            })
        },
    )?;
    Toolkit::find(env)
}

/// Returns the compiler for the GPU. That is the pinned release if the host's is untested, which this installs.
pub fn ensure_compiler(env: &Environment) -> Result<Compiler> {
    let release = match Compiler::find(env) {
        Err(Error::UntestedCompiler { release }) => release,
        found => return found,
    };
    let pinned = &PINS.rust.stable;
    eprintln!(
        "warpkiln: Warpkiln is not tested with Rust {release}, so Rust {pinned} will compile your kernels"
    );
    let is_whole = |folder: &Path| Compiler::pinned_in(folder).is_some();
    store::populate(&compiler::pinned_install(&env.cache()?), is_whole, |folder| {
        install(env, &Package::Rust(pinned), folder, |root| {
            // pixi also installs a C compiler there.
            let parts = [
                ("bin", "cargo"),
                ("bin", "clippy-driver"),
                ("bin", "rustc"),
                ("lib", "libLLVM"),
                ("lib", "librustc_driver"),
                ("lib", "rustlib"),
            ];
            for (inner, start) in parts {
                for part in store::entries_named(&root.join(inner), start) {
                    copy_tree(
                        &part,
                        &folder.join(inner).join(part.file_name().unwrap_or_default()),
                    )?;
                }
            }
            is_whole(folder)
                .then_some(())
                .ok_or(format!("what it installed does not run as Rust {pinned}"))
        })
    })?;
    Compiler::find(env)
}

/// Returns the compiler's rust-src, after installing it if there is none.
pub fn ensure_rust_src(env: &Environment, compiler: &Compiler) -> Result<PathBuf> {
    let found = compiler.rust_src(env);
    // Only a numbered release can be asked for by name.
    let installable = compiler.version.semver.pre.is_empty();
    if found.is_ok() || env.get(settings::RUST_SRC).is_some() || !installable {
        return found;
    }
    let is_whole = |folder: &Path| compiler.checked_rust_src(folder.join("library")).is_ok();
    store::populate(&compiler.rust_src_install(&env.cache()?), is_whole, |folder| {
        install(env, &Package::RustSrc(&compiler.release()), folder, |root| {
            let library = compiler.checked_rust_src(root.join(crate::rust_src::LIBRARY_IN_PREFIX));
            let library = library.map_err(|_| "it is not this compiler's source")?;
            copy_tree(&library, &folder.join("library"))
        })
    })?;
    compiler.rust_src(env)
}

/// Tries each client in turn, in a scratch folder beside `folder`, until `keep` accepts its download.
fn install(
    env: &Environment,
    package: &Package,
    folder: &Path,
    keep: impl Fn(&Path) -> Result<(), String>,
) -> Result<()> {
    // For a download, what it unpacks to, and our copy of that.
    let room_mib = if matches!(package, Package::Rust(_) | Package::Cpp(_)) { 2048 } else { 512 };
    let mut attempts = Vec::new();
    for client in Client::available(env, package) {
        eprintln!("warpkiln: installing {package} with {client}");
        let scratch = tempfile::tempdir_in(folder).cannot("create a folder in", folder)?;
        match client.download(package, scratch.path()).and_then(|root| keep(&root)) {
            Ok(()) => {
                eprintln!("warpkiln: installed {package}");
                return Ok(());
            }
            Err(reason) => {
                // A client says so only in its own words, and the next would fare no better.
                if let Some(full) = places_written(env, folder)
                    .into_iter()
                    .find(|place| is_nearly_full(place, room_mib))
                {
                    return Err(Error::NoRoom {
                        what: package.to_string(),
                        folder: full,
                        needed_mib: room_mib,
                    });
                }
                eprintln!("warpkiln: {client} did not provide {package}: {reason}");
                attempts.push(format!("{client}: {reason}"));
            }
        }
    }
    let help = match (attempts.is_empty(), package) {
        (true, Package::Cuda(_) | Package::Cpp(_)) => {
            "install one of pixi, micromamba, mamba, conda or pip, and run this again"
        }
        (true, Package::RustSrc(_) | Package::Rust(_)) => {
            "install one of pixi, micromamba, mamba, conda or rustup, and run this again"
        }
        (false, _) => {
            "the client's own output is above; check the network and any proxy settings, and run this again"
        }
    };
    Err(Error::Install { what: package.to_string(), attempts, help })
}

/// Our own cache, and where the clients keep their downloads.
fn places_written(env: &Environment, folder: &Path) -> Vec<PathBuf> {
    let own = env.cache().unwrap_or(folder.into());
    [Some(own), env.path("HOME"), Some(env.path("TMPDIR").unwrap_or("/tmp".into()))]
        .into_iter()
        .flatten()
        .collect()
}

/// A client that fails removes its partial files, so the disk need not be quite full any more.
fn is_nearly_full(folder: &Path, room_mib: u64) -> bool {
    rustix::fs::statvfs(folder).is_ok_and(|disk| {
        !disk.f_flag.contains(rustix::fs::StatVfsMountFlags::RDONLY)
            && disk.f_blocks > 0
            && disk.f_bavail.saturating_mul(disk.f_frsize) < room_mib << 20
    })
}

/// Copies, because a client may install links into a package cache that the user later clears.
fn copy_tree(from: &Path, to: &Path) -> Result<(), String> {
    fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
        if from.is_dir() {
            return fs::read_dir(from)?.try_for_each(|entry| {
                let name = entry?.file_name();
                copy(&from.join(&name), &to.join(&name))
            });
        }
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        fs::copy(from, to).map(drop)
    }
    copy(from, to).cannot("copy to", to).map_err(|error| error.to_string())
}
