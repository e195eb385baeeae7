//! How the back end's own stages grow with the number of kernels.

use crate::scratch::ScratchCrate;
use anyhow::{Context, Result};
use std::fs;
use warpkiln_backend::{Progress, Stage};

const KERNELS: [u32; 2] = [100, 1000];

/// Each has a static, an atomic, a wide division, a function of its own and one that all share.
const KERNEL: &str = "
use core::sync::atomic::{AtomicU16, Ordering};
use differential_case::{Input, Output, bytes, hash};
static COUNT: AtomicU16 = AtomicU16::new(NUMBER);
#[inline(never)]
fn own(value: [u8; 3]) -> u128 { u128::from(hash(&value)) * NUMBER }
pub fn run(x: &Input, out: &mut Output) {
    out.put(COUNT.fetch_add(x[0] as u16, Ordering::Relaxed));
    out.put(own(bytes(x)).checked_div(x[1].into()));
    out.put(x.iter().fold(0f32, |sum, &word| sum.max(word as f32 % NUMBER.5)));
}";

pub fn measure() -> Result<()> {
    let mut costs = Vec::new();
    for count in KERNELS {
        let case = |number: u32| {
            (format!("kernel_{number}"), KERNEL.replace("NUMBER", &number.to_string()))
        };
        let scratch = ScratchCrate::new(
            &format!("scaling_{count}"),
            &(2..count + 2).map(case).collect::<Vec<_>>(),
        )?;
        let ptx = scratch.builder().generate_line_info(true).build()?;
        let stages = Progress::of_job_in(ptx.parent().context("the PTX is in the job's folder")?);
        // So that the next run measures again.
        fs::remove_file(&ptx)?;
        let before =
            |stage| stages.iter().find(|usage| usage.stage == stage).context("a stage is missing");
        let (start, end) = (before(Stage::Link)?, before(Stage::Libnvvm)?);
        let (time, memory) = (
            end.processor_time - start.processor_time,
            end.peak_memory_kib - start.peak_memory_kib,
        );
        println!(
            "{count} kernels: {time:.2?} of processor time, and {} MiB more than at the start",
            memory >> 10
        );
        costs.push((time.as_secs_f64(), memory as f64));
    }
    println!(
        "ten times the kernels: {:.1} times the time, {:.1} times the memory",
        costs[1].0 / costs[0].0,
        costs[1].1 / costs[0].1
    );
    Ok(())
}
