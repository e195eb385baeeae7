use crate::{steps::Steps, workspace::Workspace};
use anyhow::{Context, Result, ensure};
use cuda_builder::CudaBuilder;
use std::collections::BTreeMap;
use xshell::cmd;

const DENY_WARNINGS: [&str; 3] = ["--", "--deny", "warnings"];

pub fn run_all(workspace: &Workspace) -> Result<()> {
    let (Workspace { shell, cargo, .. }, mut steps) = (workspace, Steps::default());
    steps.run("rustfmt", || Ok(cmd!(shell, "{cargo} fmt --all --check").run()?))?;
    steps.run("clippy for the host", || {
        Ok(cmd!(shell, "{cargo} clippy --workspace --all-targets {DENY_WARNINGS...}").run()?)
    })?;
    steps.run("clippy without `cust`", || {
        Ok(cmd!(
            shell,
            "{cargo} clippy --package=warpkiln --no-default-features {DENY_WARNINGS...}"
        )
        .run()?)
    })?;
    steps.run("clippy for the GPU", || lint_device_code(workspace))?;
    steps.run("rustdoc", || {
        let doc = cmd!(shell, "{cargo} doc --no-deps --package=warpkiln --package=warpkiln-build --package=warpkiln-std");
        Ok(doc.env("RUSTDOCFLAGS", "--deny=warnings").run()?)
    })
}

fn lint_device_code(workspace: &Workspace) -> Result<()> {
    let listed: BTreeMap<String, Vec<String>> =
        serde_json::from_value(workspace.metadata["device-lints"].clone())?;
    let root = glob::Pattern::escape(workspace.root.to_str().context("cargo gives paths as text")?);
    for (arch, patterns) in listed {
        for pattern in patterns {
            let folders: Vec<_> =
                glob::glob(&format!("{root}/{pattern}"))?.collect::<Result<_, _>>()?;
            ensure!(
                !folders.is_empty(),
                "no folder matches `{pattern}`, which Cargo.toml lists in `device-lints`"
            );
            for folder in folders {
                let mut clippy =
                    CudaBuilder::new(&folder).arch(arch.parse()?).cargo_command("clippy")?;
                ensure!(
                    clippy.args(DENY_WARNINGS).status()?.success(),
                    "{} has warnings for {arch}",
                    folder.display()
                );
            }
        }
    }
    Ok(())
}
