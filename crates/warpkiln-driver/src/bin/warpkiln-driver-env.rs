//! For Nix shells, which cannot wait for all of `warpkiln` to compile.
//!
//! `shell` prints the exports that `warpkiln exec` would apply. `bwrap` prints an FHS shell's mounts,
//! each word ended by a NUL. On a machine with no driver both print nothing.

use std::{
    ffi::OsStr,
    io::{self, Write},
    os::unix::ffi::OsStrExt,
    process::ExitCode,
};
use warpkiln_driver::{Driver, Search};

fn main() -> ExitCode {
    let mode = std::env::args().nth(1).unwrap_or_default();
    if mode != "shell" && mode != "bwrap" {
        eprintln!("usage: warpkiln-driver-env shell|bwrap");
        return ExitCode::from(2);
    }
    let printed = match Driver::load(&Search::current()) {
        Ok(driver) => print(&driver, &mode)
            .map_err(|error| format!("cannot link the driver's libraries: {error}")),
        Err(error) if error.is_no_gpu() => Ok(()),
        Err(error) => Err(error.to_string()),
    };
    printed.map_or_else(
        |message| {
            eprintln!("warpkiln: {message}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn print(driver: &Driver, mode: &str) -> io::Result<()> {
    let lines: Vec<Vec<u8>> = if mode == "shell" {
        let export = |(name, value): (&str, std::ffi::OsString)| {
            [b"export ", name.as_bytes(), b"=", &quoted(&value), b"\n"].concat()
        };
        driver.files().variables()?.map(export).into()
    } else {
        driver
            .files()
            .bubblewrap_arguments()
            .iter()
            .map(|word| [word.as_bytes(), b"\0"].concat())
            .collect()
    };
    io::stdout().write_all(&lines.concat())
}

fn quoted(text: &OsStr) -> Vec<u8> {
    let pieces: Vec<_> = text.as_bytes().split(|&byte| byte == b'\'').collect();
    [b"'", &pieces.join(&b"'\\''"[..])[..], b"'"].concat()
}
