use crate::{
    bundle, differential, planted, steps::Steps, toolchains::Toolchain, workspace::Workspace,
};
use anyhow::Result;
use xshell::cmd;

pub fn run_all(workspace: &Workspace, all: bool) -> Result<()> {
    let (Workspace { shell, cargo, .. }, mut steps) = (workspace, Steps::default());
    // First, since some of cargo's tests use them if they are installed.
    let toolchains = if all {
        steps.run("install the other toolchains", || Toolchain::others(workspace))?
    } else {
        Vec::new()
    };
    // Always the whole workspace, so that cargo builds each test program once.
    let cargo_test = |arguments: &[&str]| {
        Ok(cmd!(shell, "{cargo} test --workspace --no-fail-fast {arguments...}").run()?)
    };
    steps.run("build cargo's tests", || cargo_test(&["--no-run"]))?;
    steps.run("cargo's tests", || cargo_test(&[]))?;
    let runner = steps.run("build the runner and the examples", || workspace.build_runner())?;
    let mut modules = vec![steps.run("build the test modules", || {
        if all {
            differential::build_suites(workspace, true)
        } else {
            differential::build_quick(workspace)
        }
    })?];

    if all {
        shell.set_var("WARPKILN_TEST_UNTESTED_RUST", Toolchain::untested_rust(workspace)?);
        for slow in
            ["stress", "examples", "same_program", "one_crate", "driver", "moving", "installed"]
        {
            steps.run(&format!("the slow tests of `{slow}`"), || {
                cargo_test(&["--test", slow, "--", "--ignored"])
            })?;
        }
        for toolchain in toolchains {
            let arguments = ["--test", "cases", "--config", &toolchain.as_test_runner()];
            steps.run(&format!("the codegen and UI cases with {}", toolchain.name), || {
                cargo_test(&arguments)
            })?;
        }
        modules.push(steps.run("build the corpus", || differential::build_corpus(workspace))?);
        modules.push(
            steps.run("build the further modules", || differential::build_further(workspace))?,
        );
        steps.run("the planted faults", || planted::check(workspace, &[]))?;
    }

    steps.run("the differential cases, through the JIT", || {
        modules
            .iter()
            .try_for_each(|folder| Ok(cmd!(shell, "{runner} --jit --modules {folder}").run()?))
    })?;
    let bundle = steps.run("write the GPU bundle", || bundle::write(workspace, &modules))?;
    steps.run("the bundle, on the CPU executor", || Ok(cmd!(shell, "{bundle} --cpu").run()?))?;
    steps.run("the bundle, on a GPU if there is one", || {
        Ok(cmd!(shell, "{bundle} --allow-skip").run()?)
    })
}
