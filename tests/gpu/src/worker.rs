//! Runs one module's tests, with a line for each, and stops once its process cannot be trusted.

use crate::{
    gpu::Gpu,
    tests::{Kind, Skip, Test},
    tools,
};
use anyhow::{Result, bail};
use test_harness::{Expected, TestModule, compare, cpu::Cpu, inputs};

/// A miscompiled kernel may never end. This also covers the driver's compiling of the module.
const SECONDS_FOR_A_TEST: u32 = 900;

enum Device {
    Cpu(Cpu),
    Gpu(Box<Gpu>),
}

pub fn run(module: &TestModule, tests: &[Test], on_cpu: bool) -> Result<()> {
    let loaded = match on_cpu {
        true => Ok(Device::Cpu(Cpu::load(&module.text("ll")?)?)),
        false => Gpu::load(module).map(|gpu| Device::Gpu(Box::new(gpu))),
    };
    let device = match loaded {
        Err(reason) if reason.is::<Skip>() => {
            tests.iter().for_each(|test| println!("skip {}: {reason}", test.name));
            return Ok(());
        }
        other => other?,
    };
    for test in tests {
        report(&test.name, || device.check(module, &test.kind));
        if matches!(&device, Device::Gpu(gpu) if gpu.stream.synchronize().is_err())
            || matches!(test.kind, Kind::Fault(_))
        {
            break;
        }
    }
    // Freeing anything in a spoilt context only fails.
    std::mem::forget(device);
    Ok(())
}

/// Runs one test, and prints its line.
pub fn report(name: &str, test: impl FnOnce() -> Result<()>) {
    // SAFETY: this only asks the kernel for a signal, which ends the process.
    unsafe { libc::alarm(SECONDS_FOR_A_TEST) };
    match test() {
        Ok(()) => println!("ok   {name}"),
        Err(reason) if reason.is::<Skip>() => println!("skip {name}: {reason}"),
        Err(error) => println!("FAIL {name}: {}", format!("{error:#}").replace('\n', " ")),
    }
}

impl Device {
    fn check(&self, module: &TestModule, kind: &Kind) -> Result<()> {
        match (kind, self) {
            (Kind::Native(case), _) => self.compare(case.kernel, &Expected::of(case)?),
            (Kind::Recorded { kernel, expected }, _) => self.compare(kernel, expected),
            (_, Self::Cpu(_)) => bail!(Skip("it needs a GPU")),
            (Kind::Launch(check) | Kind::Fault(check), Self::Gpu(gpu)) => check(gpu),
            (Kind::Sanitizer, _) => tools::sanitizer_names_the_line(module),
        }
    }

    fn compare(&self, kernel: &str, expected: &Expected) -> Result<()> {
        let inputs = inputs(expected.outputs.len());
        let found = match self {
            Self::Cpu(cpu) => cpu.run(kernel, &inputs)?,
            Self::Gpu(gpu) => gpu.run_case(kernel, &inputs)?,
        };
        compare(&found, expected)
    }
}
