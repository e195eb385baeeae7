//! Runs one module's tests, with a line for each, and stops once its process cannot be trusted.

use crate::{
    gpu::Gpu,
    library::Library,
    tests::{Kind, Skip, Test},
};
use anyhow::{Result, bail};
use differential_harness::{Expected, Suite, TestModule, compare, inputs, jit::JitModule};

/// A miscompiled kernel may never end. This also covers the driver's compiling of the module.
pub const SECONDS_FOR_A_TEST: u32 = 900;
/// The JIT has compiled the module by then. Most cases take milliseconds, but those on elliptic curves take many seconds.
const SECONDS_ON_THE_JIT: u32 = 180;

enum Device {
    Jit(JitModule),
    Gpu(Box<Gpu>),
    Library(Library),
}

/// With no module, the tests are the device library's, on the CPU executor.
pub fn run(module: Option<&TestModule>, tests: &[Test], on_jit: bool) -> Result<()> {
    let loaded = match module {
        None => Library::on_cpu().map(Device::Library),
        Some(module) if on_jit => JitModule::load(&module.text("ll")?).map(Device::Jit),
        Some(module) if module.suite == Suite::Library => {
            Library::on_gpu(module).map(Device::Library)
        }
        Some(module) => Gpu::load(module).map(|gpu| Device::Gpu(Box::new(gpu))),
    };
    let device = match loaded {
        Err(reason) if reason.is::<Skip>() => {
            tests.iter().for_each(|test| println!("skip {}: {reason}", test.name));
            return Ok(());
        }
        other => other?,
    };
    let seconds = if on_jit { SECONDS_ON_THE_JIT } else { SECONDS_FOR_A_TEST };
    for test in tests {
        report(&test.name, seconds, || device.check(module, &test.kind));
        let is_spoilt = match &device {
            Device::Jit(_) => false,
            Device::Gpu(gpu) => gpu.stream.synchronize().is_err(),
            Device::Library(library) => library.is_spoilt(),
        };
        if is_spoilt || test.kind.faults() && module.is_some() {
            break;
        }
    }
    // Freeing anything in a spoilt context only fails.
    std::mem::forget(device);
    Ok(())
}

/// Runs one test, and prints its line.
pub fn report(name: &str, seconds: u32, test: impl FnOnce() -> Result<()>) {
    // SAFETY: this only asks the kernel for a signal, which ends the process.
    unsafe { libc::alarm(seconds) };
    match test() {
        Ok(()) => println!("ok   {name}"),
        Err(reason) if reason.is::<Skip>() => println!("skip {name}: {reason}"),
        Err(error) => println!("FAIL {name}: {}", format!("{error:#}").replace('\n', " ")),
    }
}

impl Device {
    fn check(&self, module: Option<&TestModule>, kind: &Kind) -> Result<()> {
        match (kind, self, module) {
            (Kind::Native(case), ..) => self.compare(case.kernel, &Expected::of(case)?),
            (Kind::Recorded { kernel, expected }, ..) => self.compare(kernel, expected),
            (Kind::Library { check, .. }, Self::Library(library), _) => check(library),
            (Kind::Launch(check) | Kind::Fault(check), Self::Gpu(gpu), _) => check(gpu),
            (Kind::UnderTool(check), Self::Gpu(_), Some(module)) => check(module),
            _ => bail!("this test is listed for a device that cannot run it"),
        }
    }

    fn compare(&self, kernel: &str, expected: &Expected) -> Result<()> {
        let inputs = inputs(expected.outputs.len());
        let found = match self {
            Self::Library(_) => bail!("the device library has no differential cases"),
            Self::Jit(jit) => jit.run(kernel, &inputs)?,
            Self::Gpu(gpu) => gpu.run_case(kernel, &inputs)?,
        };
        compare(&found, expected)
    }
}
