use crate::{
    bundle, differential, planted,
    toolchains::Toolchain,
    workspace::{Workspace, run},
};
use anyhow::Result;
use warpkiln_toolkit::{Environment, Toolkit, pins::PINS, settings, setup};

pub fn run_all(workspace: &Workspace, all: bool) -> Result<()> {
    // The compute_61 tests need the oldest release. With a toolkit named, they skip unless it is that.
    let oldest = Environment::current().with(settings::CUDA, PINS.cuda.oldest().to_string());
    if oldest.get(settings::TOOLKIT).is_none() && Toolkit::find(&oldest).is_err() {
        setup::ensure_toolkit(&oldest)?;
    }
    // Always the whole workspace, so that cargo builds each test program once.
    let cargo_test = || {
        let mut cargo = workspace.cargo("test");
        cargo.args(["--workspace", "--no-fail-fast"]);
        cargo
    };
    run(&mut cargo_test())?;
    if all {
        run(cargo_test().args(["--test", "stress", "--", "--ignored", "slow_"]))?;
        run(cargo_test().args(["--test", "installed", "--", "--ignored"]))?;
        for toolchain in Toolchain::others(workspace)? {
            println!("with {}:", toolchain.name);
            run(cargo_test().args(["--test", "compile", "--config", &toolchain.as_test_runner()]))?;
        }
    }
    let modules = differential::build(workspace, all)?;
    for folder in &modules {
        run(&mut differential::run_on_cpu(workspace, folder)?)?;
    }
    planted::check(workspace)?;
    let bundle = bundle::write(workspace, &modules)?;
    for filter in ["typed/", "example/"] {
        run(workspace.program(&bundle).args(["--cpu", filter]))?;
    }
    run(workspace.program(bundle).arg("--allow-skip"))
}
