//! Runs one module's tests, with a line for each, and stops once its process cannot be trusted.

use crate::{
    gpu::{self, Gpu},
    tests::{Kind, Test},
    tools,
};
use anyhow::Result;
use test_harness::{Expected, TestModule, compare, cpu::Cpu, inputs};

/// A miscompiled kernel may never end. This also covers the driver's compiling of the module.
const SECONDS_FOR_A_TEST: u32 = 900;

enum Device {
    Cpu(Cpu),
    Gpu(Box<Gpu>),
}

pub fn run(module: &TestModule, tests: &[Test], on_cpu: bool) -> Result<()> {
    let device = if on_cpu {
        Device::Cpu(Cpu::load(&module.text("ll")?)?)
    } else if let Some(reason) = gpu::why_not_here(module)? {
        tests.iter().for_each(|test| println!("skip {}: {reason}", test.name));
        return Ok(());
    } else {
        Device::Gpu(Box::new(Gpu::load(module)?))
    };
    for test in tests {
        // SAFETY: this only asks the kernel for a signal, which ends the process.
        unsafe { libc::alarm(SECONDS_FOR_A_TEST) };
        match device.check(module, &test.kind) {
            Ok(None) => println!("ok   {}", test.name),
            Ok(Some(reason)) => println!("skip {}: {reason}", test.name),
            Err(error) => {
                println!("FAIL {}: {}", test.name, format!("{error:#}").replace('\n', " "))
            }
        }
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

impl Device {
    /// Returns why the test was skipped, if it was.
    fn check(&self, module: &TestModule, kind: &Kind) -> Result<Option<&'static str>> {
        match (kind, self) {
            (Kind::Native(case), _) => self.compare(case.kernel, &Expected::of(case)?)?,
            (Kind::Recorded { kernel, expected }, _) => self.compare(kernel, expected)?,
            (_, Self::Cpu(_)) => return Ok(Some("it needs a GPU")),
            (Kind::Launch(check) | Kind::Fault(check), Self::Gpu(gpu)) => check(gpu)?,
            (Kind::Sanitizer, _) => return tools::sanitizer_names_the_line(module),
        }
        Ok(None)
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
