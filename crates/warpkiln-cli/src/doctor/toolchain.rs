use super::report::{Report, Status};
use std::fs;
use toml_edit::{DocumentMut, Item};
use warpkiln_toolkit::{Compiler, Environment, Toolkit};

/// Returns the toolkit if everything needed to compile a kernel is there.
pub fn check(report: &mut Report, env: &Environment) -> Option<Toolkit> {
    let compiler = report.check("compiler", Compiler::find(env), |compiler| {
        let host = compiler
            .host
            .as_ref()
            .map(|host| format!("\nfor kernels only; the host's is {}", host.version_line()));
        format!(
            "{} at {}{}",
            compiler.version_line(),
            compiler.rustc.display(),
            host.unwrap_or_default()
        )
    });
    let rust_is_whole = compiler.is_some_and(|compiler| {
        let source =
            report.check("rust-src", compiler.rust_src(env), |folder| folder.display().to_string());
        let llvm = report.check("LLVM", compiler.libllvm(env), |file| {
            format!("{} at {}", compiler.llvm_version(), file.display())
        });
        source.and(llvm).is_some()
    });
    let toolkit = report.check("toolkit", Toolkit::find(env), |toolkit| {
        format!("CUDA {} at {}", toolkit.release, toolkit.root.display())
    });
    check_patch(report);
    toolkit.filter(|_| rust_is_whole)
}

/// In a lock file, a package from the registry has a `source` line and a patched one has none.
fn check_patch(report: &mut Report) {
    let folder = std::env::current_dir().unwrap_or_default();
    let lock = folder
        .ancestors()
        .find_map(|folder| fs::read_to_string(folder.join("Cargo.lock")).ok())
        .unwrap_or_default();
    let lock = lock.parse::<DocumentMut>().unwrap_or_default();
    let mut packages = lock.get("package").and_then(Item::as_array_of_tables).into_iter().flatten();
    if packages.any(|package| {
        let field = |name| package.get(name).and_then(Item::as_str).unwrap_or_default();
        field("name") == "find_cuda_helper" && field("source").starts_with("registry+")
    }) {
        report.add(
            "project",
            Status::Note,
            "cust builds here only if it finds a CUDA toolkit by itself\n\
             help: under [patch.crates-io] in the root Cargo.toml, take find_cuda_helper from the same place as warpkiln",
        );
    }
}
