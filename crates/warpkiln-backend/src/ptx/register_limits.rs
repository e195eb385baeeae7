//! Keeps panic messages, and the general body behind a fast path, from costing a kernel its occupancy.
//!
//! ptxas squeezes a kernel that is a few registers over a step in occupancy, but seldom one that has calls
//! in it. So it is asked what each small kernel would take with bare traps, and if that is a step lower,
//! the kernel is capped there, provided that only the general body spills more, and only a little.

use crate::{
    job::{Error, Job},
    nvptx::{launch::Launches, symbol},
    tools::ptxas,
};
use std::{collections::HashMap, fs};
use warpkiln_ptx::{Function, Instruction, Ptx};
use warpkiln_toolkit::{IoContext, NvvmArch, Resources};

/// ptxas takes too long over more, and such kernels have too many registers for a few to matter.
const MOST_STATEMENTS: usize = 1000;
/// An unusual launch gains in occupancy about what so much spilling costs it.
const GENERAL_SPILL_BYTES: u32 = 256;
/// The call itself takes a few registers.
const OWN_SPILL_BYTES: u32 = 16;
/// With no more registers than this, every GPU runs all the threads that it can hold.
const FULL_OCCUPANCY: u32 = 32;

/// `cold` names the general bodies, and the functions that only a panicking thread calls.
pub fn add(job: &Job, ptx: &Ptx, cold: &[String], launches: &Launches) -> Result<String, Error> {
    match capped(job, ptx, cold, launches) {
        // The module is right without caps, whatever ptxas makes of the trial versions.
        Err(Error::InvalidPtx { .. }) => Ok(ptx.to_string()),
        other => other,
    }
}

fn capped(job: &Job, ptx: &Ptx, cold: &[String], launches: &Launches) -> Result<String, Error> {
    let is_free = |name: &str| {
        launches
            .get(&format!("{}{name}", symbol::KERNEL_ENTRY))
            .is_some_and(|launch| launch.bounds.max_registers + launch.bounds.min_blocks == 0)
    };
    let small = ptx.functions.iter().filter(|function| is_small_with_cold_calls(function, cold));
    let mut kernels: Vec<_> =
        small.map(|kernel| kernel.name).filter(|name| is_free(name)).collect();
    // Older PTX mostly runs on later GPUs, which hold more threads.
    let own = job.options.arch;
    let likely = if own.capability() < 90 { NvvmArch::Compute90 } else { own };

    let with_messages = measure(job, ptx, &kernels, likely)?;
    kernels.retain(|name| with_messages[*name].registers > FULL_OCCUPANCY);
    let trap_only = measure(job, &with_traps(ptx, cold), &kernels, likely)?;
    let cap = |name: &str| step_above(trap_only[name].registers);
    kernels.retain(|name| cap(name) < with_messages[*name].registers);

    for arch in if own == likely { vec![own] } else { vec![likely, own] } {
        let trial = measure(job, &with_caps(ptx, &kernels, cap), &kernels, arch)?;
        kernels.retain(|name| {
            let has_general =
                cold.iter().any(|function| symbol::is_general_body_of(name, function));
            let (trial, least) = (trial[*name], trap_only[*name].spill_bytes);
            trial.own_spill_bytes <= least + if has_general { OWN_SPILL_BYTES } else { 0 }
                && trial.spill_bytes <= least + if has_general { GENERAL_SPILL_BYTES } else { 0 }
        });
    }
    Ok(with_caps(ptx, &kernels, cap).to_string())
}

/// The most registers that allow as many warps as `registers` does. A quarter of a multiprocessor has 512
/// for each lane, and hands them out in eights.
fn step_above(registers: u32) -> u32 {
    let warps = 512 / registers.max(FULL_OCCUPANCY).next_multiple_of(8);
    512 / warps / 8 * 8
}

/// One that calls anything else is not small.
fn is_small_with_cold_calls(function: &Function, cold: &[String]) -> bool {
    let instructions = || function.body.iter().filter_map(|statement| statement.instruction());
    let callees = || instructions().filter_map(|instruction| instruction.callee());
    function.is_kernel
        && function.body.len() <= MOST_STATEMENTS
        && callees().next().is_some()
        && callees().all(|(callee, _)| cold.iter().any(|name| name == callee))
}

fn with_traps<'a>(ptx: &Ptx<'a>, cold: &[String]) -> Ptx<'a> {
    // One with a result comes after a trap, and ptxas crashes if that result is read but never set.
    let is_cold = |call: Instruction| matches!(call.callee(), Some((callee, false)) if cold.iter().any(|name| name == callee));
    let mut trap_only = ptx.clone();
    for statement in trap_only
        .functions
        .iter_mut()
        .filter(|function| function.is_kernel)
        .flat_map(|kernel| &mut kernel.body)
    {
        if statement.instruction().is_some_and(is_cold) {
            statement.text = "trap;".into();
        }
    }
    trap_only
}

fn with_caps<'a>(ptx: &Ptx<'a>, kernels: &[&str], cap: impl Fn(&str) -> u32) -> Ptx<'a> {
    let mut capped = ptx.clone();
    for kernel in capped.functions.iter_mut().filter(|function| kernels.contains(&function.name)) {
        *kernel.head.to_mut() += &format!(".maxnreg {}\n", cap(kernel.name));
    }
    capped
}

fn measure(
    job: &Job,
    ptx: &Ptx,
    kernels: &[&str],
    arch: NvvmArch,
) -> Result<HashMap<String, Resources>, Error> {
    if kernels.is_empty() {
        return Ok(HashMap::new());
    }
    let file = job.folder.join("occupancy.ptx");
    fs::write(&file, ptx.to_string()).cannot("write", &file)?;
    let found = Resources::parse(&ptxas::report(job, &file, kernels, arch)?);
    fs::remove_file(&file).cannot("remove", &file)?;
    Ok(found.into_iter().collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_steps_are_those_of_nvidias_occupancy_table() {
        let registers = [16, 32, 33, 41, 57, 65, 81, 97, 129, 169];
        assert_eq!(registers.map(super::step_above), [32, 32, 40, 48, 64, 72, 96, 128, 168, 256]);
    }
}
