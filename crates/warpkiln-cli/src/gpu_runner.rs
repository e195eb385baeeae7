//! Gets a machine ready to run the flake's GPU checks. A service runs it at each boot.

use anyhow::{Context, Result, ensure};
use std::{path::PathBuf, process::Command};
use warpkiln_driver::{Driver, Search};

/// How nix/lib/gpu-check.nix ends the name of every result.
const RESULT: &str = ".gpu-result";

#[derive(clap::Args)]
#[command(after_help = "Example: sudo warpkiln gpu-runner --copy-driver /opt/nix-gpu")]
pub struct Arguments {
    /// Copy the driver's libraries into FOLDER/lib, for Nix's sandbox. NixOS does not need it
    #[arg(long, value_name = "FOLDER")]
    copy_driver: Option<PathBuf>,
}

pub fn run(Arguments { copy_driver }: Arguments) -> Result<()> {
    // Each half is worth doing when the other fails.
    let forgotten = forget_results();
    let driver = Driver::load(&Search::current())?;
    if let Some(folder) = copy_driver.map(|folder| folder.join("lib")) {
        driver.files().copy_into(&folder).with_context(|| {
            format!("cannot copy the driver into {}\nhelp: run this as root, and name a folder for that alone", folder.display())
        })?;
    }
    // Starting the driver creates /dev/nvidia-uvm, which cannot be done from inside a sandbox.
    for gpu in driver.gpus()? {
        println!("{} is ready", gpu.name);
    }
    forgotten
}

/// Nix would reuse a skip from before this machine had a GPU, or a pass on another GPU or driver.
fn forget_results() -> Result<()> {
    let all = nix("nix", &["--extra-experimental-features", "nix-command", "path-info", "--all"])?;
    let results = Vec::from_iter(all.lines().filter(|path| path.ends_with(RESULT)));
    for result in &results {
        // Only the result itself may go while something roots it, such as a `result` link.
        let users = nix("nix-store", &["--query", "--referrers-closure", result])?;
        let users = Vec::from_iter(users.lines().filter(|path| path != result));
        let delete = || {
            if !users.is_empty() {
                nix("nix-store", &[&["--delete"], &users[..]].concat())?;
            }
            nix("nix-store", &["--delete", "--ignore-liveness", result])
        };
        delete().with_context(|| {
            format!("cannot delete {result}\nhelp: run this as root; if that is not enough, remove the link that `nix-store --query --roots {result}` names")
        })?;
    }
    println!("Forgot the results of {} earlier GPU checks", results.len());
    Ok(())
}

fn nix(program: &str, arguments: &[&str]) -> Result<String> {
    let output = Command::new(program).args(arguments).output().with_context(|| {
        format!("cannot run `{program}`\nhelp: put Nix's programs on root's PATH; they are usually in /nix/var/nix/profiles/default/bin")
    })?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
