//! Typed launches. The same tests run on a GPU and on the CPU executor, with the kernels of `tests/device/typed`.

mod collectives;
pub mod cost;
mod faults;
mod indices;
mod kernels;
mod limits;
mod numbers;
mod ordering;
mod others;
mod owners;
pub mod programs;
mod races;
mod state;
mod streams;

use crate::{tests::Skip, worker};
use anyhow::{Result, bail, ensure};
use cuda_std::launcher::Kernel;
use std::fmt::Debug;
use warpkiln::{Device, Launcher, Module};

warpkiln::include_kernels!(pub Kernels);
warpkiln::include_kernels!(ForHopper, "hopper");
warpkiln::include_kernels!(Defaults, "defaults");

pub const NAME: &str = "typed";

pub type Check = fn(&Device, &Module<Kernels>) -> Result<()>;

pub fn tests(on_cpu: bool, with_faults: bool) -> Vec<(String, Check)> {
    let lists = [
        // First, since it sees what a context starts with.
        (!on_cpu && with_faults, limits::UNCHANGED),
        (true, kernels::TESTS),
        (true, ordering::TESTS),
        (true, streams::TESTS),
        (true, owners::TESTS),
        (true, indices::TESTS),
        (true, faults::REFUSALS),
        (true, collectives::TESTS),
        (true, numbers::TESTS),
        (true, state::TESTS),
        (true, limits::TESTS),
        (on_cpu, collectives::ON_CPU),
        (on_cpu, faults::ON_CPU),
        (on_cpu, races::TESTS),
        (!on_cpu, streams::ON_GPU),
        (!on_cpu, others::TESTS),
        (!on_cpu && with_faults, programs::TESTS),
        // Last, since each spoils a GPU's context.
        (with_faults, faults::PANICS),
        (with_faults, collectives::MISMATCHES),
        (with_faults, owners::PANICS),
        (with_faults, indices::PANICS),
        (!on_cpu && with_faults, limits::PANICS),
    ];
    let tests = lists.into_iter().filter(|(is_wanted, _)| *is_wanted).flat_map(|(_, list)| list);
    tests.map(|&(name, check)| (format!("{NAME}/{name}"), check)).collect()
}

pub fn run(tests: &[(String, Check)], on_cpu: bool) -> Result<()> {
    let device = if on_cpu { Device::cpu() } else { Device::gpu(0)? };
    for (name, check) in tests {
        worker::report(name, worker::SECONDS_FOR_A_TEST, || check(&device, &device.load()?));
        if device.synchronize().is_err() {
            break;
        }
    }
    Ok(())
}

fn kernel<K: Kernel>(device: &Device) -> Result<Launcher<K>> {
    Ok(device.load::<Defaults>()?.kernel()?)
}

/// A CPU that lets a kernel read unset memory, as a GPU does.
fn lenient(device: &Device) -> Device {
    if device.is_cpu() { Device::cpu_with(|cpu| cpu.finds_races = false) } else { device.clone() }
}

fn hopper(device: &Device) -> Result<Module<ForHopper>> {
    if device.capability().is_some_and(|capability| capability < 90) {
        bail!(Skip("it needs compute capability 9.0 or later"));
    }
    Ok(device.load()?)
}

fn fails_saying<T: Debug>(outcome: warpkiln::Result<T>, parts: &[&str]) -> Result<()> {
    let said = format!("{outcome:?}");
    ensure!(
        outcome.is_err() && parts.iter().all(|part| said.contains(part)),
        "no {parts:?} in {said}"
    );
    Ok(())
}
