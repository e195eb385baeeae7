//! For Nix, which builds the device sysroot and kernels' dependencies ahead of any kernel.

use std::{error::Error, path::Path, process::ExitCode};
use warpkiln_cargo::{device::DeviceCargo, sysroot};
use warpkiln_toolkit::{Compiler, Environment, IoContext};

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    run(&Vec::from_iter(arguments.iter().map(String::as_str))).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn run(arguments: &[&str]) -> Result<ExitCode, Box<dyn Error>> {
    let env = Environment::current();
    let compiler = Compiler::find(&env)?;
    match *arguments {
        ["sysroot", out] => sysroot::build(&env, &compiler, out.as_ref())?,
        ["libraries", manifest, arch] => {
            let manifest = Path::new(manifest).canonicalize().cannot("find", manifest)?;
            let cargo = DeviceCargo::new(&env, &compiler, manifest, arch.parse()?)?;
            if !cargo.command("rustc", true, &["--crate-type=rlib".into()]).status()?.success() {
                return Ok(ExitCode::FAILURE);
            }
        }
        _ => return Err("the arguments are `sysroot FOLDER`, or `libraries MANIFEST ARCH`".into()),
    }
    Ok(ExitCode::SUCCESS)
}
