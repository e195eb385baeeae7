//! The standard library for the GPU, built once for each compiler by direct rustc calls.
//!
//! `-Zbuild-std` would do it again for every project, and cannot build `std` for this target.

mod crates;

use crate::{Error, Result, command::unicode, digest, symptoms};
use crates::{CRATES, Crate, Source};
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

/// libc declares nothing for a processor that it does not know. Hardly any crate has code of its own for this one.
pub const STAND_IN_PROCESSOR: &str = "--cfg=target_arch=\"mips64\"";

/// With these, `std` and the crates that ask take the GPU for a Linux machine. A cfg can have several values, so
/// `target_os = "cuda"` stays true.
pub const AS_LINUX: [&str; 4] = [
    "-Aexplicit_builtin_cfgs_in_flags",
    "--cfg=unix",
    "--cfg=target_family=\"unix\"",
    "--cfg=target_os=\"linux\"",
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
    unicode(folder)?;
    fill(env, compiler, folder).map_err(|error| {
        if symptoms::says_disk_is_full(&error.to_string()) { disk_full(env, folder) } else { error }
    })
}

fn disk_full(env: &Environment, folder: &Path) -> Error {
    // `folder` may be a staging folder, which is gone when this is read.
    let cache = env.cache().ok().filter(|cache| folder.starts_with(cache));
    let setting = if cache.is_some() { settings::CACHE } else { "the output" };
    Error::DiskFull { folder: cache.unwrap_or(folder.into()), setting, temporary: None }
}

fn fill(env: &Environment, compiler: &Compiler, folder: &Path) -> Result<()> {
    let library = compiler.rust_src(env)?;
    eprintln!("warpkiln: building std for the GPU, once for Rust {}", compiler.release());
    let (output, scratch) = (libraries(folder), folder.join("sources"));
    fs::create_dir_all(&output).cannot("create", &output)?;
    let published = crates::fetch(compiler, &library, &scratch)?;
    fs::remove_dir_all(&scratch).cannot("remove", scratch)?;
    write_target(compiler, folder)?;
    for Crate { name, source, cfgs, externs } in CRATES {
        let (package, edition, shown) = match source {
            Source::Library(inner) => (library.join(inner), "2024", None),
            Source::Published(package, edition) => {
                (published[package].clone(), edition, Some(package))
            }
        };
        let mut rustc = Command::new(&compiler.rustc);
        rustc.env("RUSTC_BOOTSTRAP", "1").env("STD_ENV_ARCH", "nvptx64");
        rustc.args(flags(folder)).args(AS_LINUX);
        rustc.args(["--crate-name", name, "--crate-type=rlib", "--edition", edition]);
        rustc.args(["-Zforce-unstable-if-unmarked", "--cap-lints=allow"]);
        rustc.args(cfgs.iter().flat_map(|cfg| ["--cfg", cfg]));
        rustc.args(["libc", "unwind", "std"].contains(&name).then_some(STAND_IN_PROCESSOR));
        for entry in externs {
            let (known_as, file) = entry.split_once('=').unwrap_or((entry, entry));
            rustc.arg("--extern").arg(format!("{known_as}={}", rlib(folder, file).display()));
        }
        rustc.arg("--out-dir").arg(&output).arg(package.join("src/lib.rs"));
        rustc.arg(format!("--remap-path-prefix={}=/rustc/library", library.display()));
        rustc.args(
            shown.map(|shown| format!("--remap-path-prefix={}=/rustc/{shown}", package.display())),
        );
        let ran = rustc.arg("-Zremap-cwd-prefix=.").output().cannot("run", &compiler.rustc)?;
        if !ran.status.success() {
            let log = String::from_utf8_lossy(&ran.stderr);
            if symptoms::was_killed(ran.status) {
                return Err(Error::Killed("rustc"));
            } else if symptoms::says_disk_is_full(&log) {
                return Err(disk_full(env, folder));
            }
            let log = log.lines().take(20).collect::<Vec<_>>().join("\n");
            return Err(Error::Sysroot { name, library, log });
        }
    }
    Ok(store::write(&folder.join(STAMP), stamp(compiler).as_bytes())?)
}

/// What rustc needs to compile a crate against that sysroot.
pub fn flags(sysroot: &Path) -> Vec<String> {
    let own = [
        "-Zunstable-options".into(),
        format!("--target={}", target_file(sysroot).display()),
        format!("--sysroot={}", sysroot.display()),
    ];
    own.into_iter().chain(CODEGEN_FLAGS.map(String::from)).collect()
}

/// Its stem is the target's name, for cargo's settings and folders.
pub fn target_file(sysroot: &Path) -> PathBuf {
    sysroot.join(TARGET).with_extension("json")
}

/// The built-in target refuses a static that refers to itself, as each of `tracing`'s does, even if no kernel uses it.
fn write_target(compiler: &Compiler, sysroot: &Path) -> Result<()> {
    let mut rustc = Command::new(&compiler.rustc);
    rustc.env("RUSTC_BOOTSTRAP", "1");
    rustc.args(["-Zunstable-options", "--print=target-spec-json", "--target", TARGET]);
    let printed = rustc.output().cannot("run", &compiler.rustc)?.stdout;
    let target = serde_json::from_slice(&printed).map_err(std::io::Error::from);
    let mut target: serde_json::Map<_, _> =
        target.cannot("read the GPU's target from", &compiler.rustc)?;
    target.remove("static-initializer-must-be-acyclic");
    // A flag would leave `target_env = ""` true, which crates take for a Linux with no C library.
    target.insert("env".into(), "gnu".into());
    Ok(store::write(&target_file(sysroot), serde_json::json!(target).to_string().as_bytes())?)
}

/// Its libraries, each before those that it uses.
pub fn rlibs(sysroot: &Path) -> impl Iterator<Item = PathBuf> {
    CRATES.iter().rev().map(move |member| rlib(sysroot, member.name))
}

fn rlib(sysroot: &Path, name: &str) -> PathBuf {
    libraries(sysroot).join(format!("lib{name}.rlib"))
}

fn libraries(sysroot: &Path) -> PathBuf {
    sysroot.join("lib/rustlib").join(TARGET).join("lib")
}

fn stamp(compiler: &Compiler) -> String {
    format!("{}\n{CODEGEN_FLAGS:?}\n{AS_LINUX:?}\n{CRATES:?}\n", compiler.version_line())
}

fn is_for(compiler: &Compiler, folder: &Path) -> bool {
    fs::read_to_string(folder.join(STAMP)).is_ok_and(|found| found == stamp(compiler))
        && rlibs(folder).chain([target_file(folder)]).all(|file| file.is_file())
}
