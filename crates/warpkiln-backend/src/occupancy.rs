//! Keeps panic messages from costing a kernel its occupancy.
//!
//! ptxas squeezes a kernel that is a few registers over a step in occupancy, but seldom one that has calls
//! in it. So it is asked what each small kernel would take with bare traps, and if that is a step lower,
//! the kernel is capped there, provided that it spills no more.

use crate::{Error, Job, launch::Launches, ptxas, symbol};
use std::{collections::HashMap, fs};
use warpkiln_toolkit::{IoContext, NvvmArch, Resources};

/// ptxas takes too long over more, and such kernels have too many registers for a few to matter.
const MOST_LINES: usize = 1000;
/// With no more registers than this, every GPU runs all the threads that it can hold.
const FULL_OCCUPANCY: u32 = 32;

/// `panics` names the functions that only a panicking thread calls.
pub fn keep(job: &Job, ptx: &str, panics: &[String], launches: &Launches) -> Result<String, Error> {
    match capped(job, ptx, panics, launches) {
        // The module is right without caps, whatever ptxas makes of the trial versions.
        Err(Error::InvalidPtx { .. }) => Ok(ptx.into()),
        other => other,
    }
}

fn capped(job: &Job, ptx: &str, panics: &[String], launches: &Launches) -> Result<String, Error> {
    let is_free = |name: &str| {
        launches
            .get(&format!("{}{name}", symbol::KERNEL_ENTRY))
            .is_some_and(|launch| launch.max_registers + launch.min_blocks == 0)
    };
    let mut kernels = small_kernels_that_panic(ptx, panics);
    kernels.retain(|name| is_free(name));
    // Older PTX mostly runs on later GPUs, which hold more threads.
    let own = job.options.arch;
    let likely = if own.capability() < 90 { NvvmArch::Compute90 } else { own };

    let speaking = measure(job, ptx, &kernels, likely)?;
    kernels.retain(|name| speaking[*name].registers > FULL_OCCUPANCY);
    let silent = measure(job, &with_traps(ptx, panics), &kernels, likely)?;
    let cap = |name: &str| step_above(silent[name].registers);
    kernels.retain(|name| cap(name) < speaking[*name].registers);

    for arch in if own == likely { vec![own] } else { vec![likely, own] } {
        let trial = measure(job, &with_caps(ptx, &kernels, cap), &kernels, arch)?;
        kernels.retain(|name| trial[*name].spill_bytes <= silent[*name].spill_bytes);
    }
    Ok(with_caps(ptx, &kernels, cap))
}

/// The most registers that allow as many warps as `registers` does. A quarter of a multiprocessor has 512
/// for each lane, and hands them out in eights.
fn step_above(registers: u32) -> u32 {
    let warps = 512 / registers.max(FULL_OCCUPANCY).next_multiple_of(8);
    512 / warps / 8 * 8
}

/// The function that the text after a `call` instruction's name calls.
fn callee(operands: &str) -> &str {
    let operands = operands.trim_start();
    let after_result = operands.strip_prefix('(').and_then(|rest| Some(rest.split_once(',')?.1));
    after_result.unwrap_or(operands).split([',', ';']).next().unwrap_or_default().trim()
}

fn calls_a_panic(operands: &str, panics: &[String]) -> bool {
    panics.iter().any(|name| name == callee(operands))
}

const CALL: &str = "call.uni";
const ENTRY: &str = ".entry ";

/// One that calls anything else is not small.
fn small_kernels_that_panic<'a>(ptx: &'a str, panics: &[String]) -> Vec<&'a str> {
    let name_if_wanted = |text: &'a str| {
        let body = text.split("\n}").next()?;
        let calls = || body.split(CALL).skip(1);

        (body.lines().count() <= MOST_LINES
            && calls().next().is_some()
            && calls().all(|call| calls_a_panic(call, panics)))
        .then(|| body.split('(').next())?
    };
    ptx.split(ENTRY).skip(1).filter_map(name_if_wanted).collect()
}

fn with_traps(ptx: &str, panics: &[String]) -> String {
    let mut pieces = ptx.split(CALL);
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, call| match call.split_once(';') {
        // One with a result comes after a trap, and ptxas crashes if that result is read but never set.
        Some((_, rest)) if calls_a_panic(call, panics) && !call.trim_start().starts_with('(') => {
            done + "trap;" + rest
        }
        _ => done + CALL + call,
    })
}

fn with_caps(ptx: &str, kernels: &[&str], cap: impl Fn(&str) -> u32) -> String {
    let with_cap = |text: &str| match text.split_once('(').zip(text.split_once("\n{")) {
        Some(((name, _), (head, body))) if kernels.contains(&name) => {
            format!("{head}\n.maxnreg {}\n{{{body}", cap(name))
        }
        _ => text.into(),
    };
    ptx.split(ENTRY).map(with_cap).collect::<Vec<_>>().join(ENTRY)
}

fn measure(
    job: &Job,
    ptx: &str,
    kernels: &[&str],
    arch: NvvmArch,
) -> Result<HashMap<String, Resources>, Error> {
    if kernels.is_empty() {
        return Ok(HashMap::new());
    }
    let file = job.folder.join("occupancy.ptx");
    fs::write(&file, ptx).cannot("write", &file)?;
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
