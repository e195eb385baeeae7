//! `core` and `alloc` for the GPU, built once for each compiler by direct rustc calls.
//!
//! `-Zbuild-std` would do it again for every project, and needs the registry.

use crate::{Error, Result, digest, symptoms};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use warpkiln_toolkit::{Compiler, Environment, IoContext, settings, store};

pub const TARGET: &str = "nvptx64-nvidia-cuda";

/// For the sysroot and for every crate that is linked with it.
pub const CODEGEN_FLAGS: [&str; 8] = [
    // Level 3 is what makes rustc emit `noalias`. But no LLVM pass may run before the back end has
    // marked barriers convergent, and MIR's jump threading would copy them too.
    "-Copt-level=3",
    "-Cno-prepopulate-passes",
    "-Zmir-enable-passes=-JumpThreading",
    // Without LTO, and in one piece, each crate's object file is plain bitcode.
    "-Clto=off",
    "-Ccodegen-units=1",
    "-Cpanic=abort",
    // For the source positions in the back end's errors.
    "-Cdebuginfo=line-tables-only",
    "-Cstrip=none",
];

const STAMP: &str = "warpkiln-sysroot";

/// Each crate's name, its root below `library`, and the cfgs that its build script would set.
const CRATES: [(&str, &str, &[&str]); 3] = [
    ("core", "core/src/lib.rs", &[]),
    (
        "compiler_builtins",
        "compiler-builtins/compiler-builtins/src/lib.rs",
        &[
            "feature=\"compiler-builtins\"",
            "feature=\"mem\"",
            "intrinsics_enabled",
            "optimizations_enabled",
        ],
    ),
    ("alloc", "alloc/src/lib.rs", &[]),
];

/// The device sysroot that builds will use: `WARPKILN_SYSROOT`, else the cache's, built if need be.
pub fn ensure(env: &Environment, compiler: &Compiler) -> Result<PathBuf> {
    if let Some(folder) = env.path(settings::SYSROOT) {
        return if is_for(compiler, &folder) {
            Ok(folder)
        } else {
            Err(Error::WrongSysroot(folder))
        };
    }
    // A setting that is wrong is reported even when the cache would hide it.
    if env.get(settings::RUST_SRC).is_some() {
        compiler.rust_src(env)?;
    }
    let folder =
        env.cache()?.join(format!("sysroot-{}-{}", compiler.release(), digest(stamp(compiler))));
    store::populate(
        &folder,
        |folder| is_for(compiler, folder),
        |empty| build(env, compiler, empty),
    )?;
    Ok(folder)
}

/// Builds a device sysroot in `folder`.
pub fn build(env: &Environment, compiler: &Compiler, folder: &Path) -> Result<()> {
    let library = compiler.rust_src(env)?;
    eprintln!(
        "warpkiln: building core and alloc for the GPU, once for Rust {}",
        compiler.release()
    );
    let output = libraries(folder);
    fs::create_dir_all(&output).cannot("create", &output)?;
    for (name, root, cfgs) in CRATES {
        let mut rustc = Command::new(&compiler.rustc);
        rustc.env("RUSTC_BOOTSTRAP", "1").args(CODEGEN_FLAGS);
        rustc.args([
            "--crate-name",
            name,
            "--crate-type=rlib",
            "--edition=2024",
            "--target",
            TARGET,
        ]);
        rustc.args(["-Zforce-unstable-if-unmarked", "--cap-lints=allow"]);
        rustc.args(cfgs.iter().flat_map(|cfg| ["--cfg", cfg]));
        rustc.arg("--sysroot").arg(folder).arg("--out-dir").arg(&output).arg(library.join(root));
        rustc.arg("--remap-path-prefix").arg(format!("{}=/rustc/library", library.display()));
        let ran = rustc.arg("-Zremap-cwd-prefix=.").output().cannot("run", &compiler.rustc)?;
        if !ran.status.success() {
            let log = String::from_utf8_lossy(&ran.stderr);
            if symptoms::was_killed(ran.status) {
                return Err(Error::Killed("rustc"));
            } else if symptoms::says_disk_is_full(&log) {
                // `folder` may be a staging folder, which is gone when this is read.
                let cache = env.cache().ok().filter(|cache| folder.starts_with(cache));
                let setting = if cache.is_some() { settings::CACHE } else { "the output" };
                let folder = cache.unwrap_or(folder.into());
                return Err(Error::DiskFull { folder, setting, temporary: None });
            }
            let log = log.lines().take(20).collect::<Vec<_>>().join("\n");
            return Err(Error::Sysroot { name, library, log });
        }
    }
    Ok(store::write(&folder.join(STAMP), stamp(compiler).as_bytes())?)
}

fn libraries(sysroot: &Path) -> PathBuf {
    sysroot.join("lib/rustlib").join(TARGET).join("lib")
}

fn stamp(compiler: &Compiler) -> String {
    format!("{}\n{CODEGEN_FLAGS:?}\n{CRATES:?}\n", compiler.version_line())
}

fn is_for(compiler: &Compiler, folder: &Path) -> bool {
    fs::read_to_string(folder.join(STAMP)).is_ok_and(|found| found == stamp(compiler))
        && CRATES
            .iter()
            .all(|(name, ..)| libraries(folder).join(format!("lib{name}.rlib")).is_file())
}
