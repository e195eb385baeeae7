//! Gathers the manual's kernels: each block of Rust whose first line says that it is in the kernel crate.

use std::{env, fs, io, path::Path};

const START: &str = "```rust\n// kernels/src/lib.rs\n";

fn main() -> io::Result<()> {
    let mut pages: Vec<_> =
        fs::read_dir("../../../docs")?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    pages.sort();
    let mut source = String::new();
    for (page, path) in pages.iter().enumerate() {
        for (index, rest) in fs::read_to_string(path)?.split(START).skip(1).enumerate() {
            let (name, code) =
                (format!("snippet_{page}_{index}"), rest.split("```").next().unwrap_or_default());
            source += &format!("mod {name} {{\n{code}}}\npub use {name}::*;\n");
        }
    }
    println!("cargo::rerun-if-changed=../../../docs");
    fs::write(
        Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("snippets.rs"),
        source,
    )
}
