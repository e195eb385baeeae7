//! Runs [chains](differential_harness::chains) of narrow operations on every input.

use crate::{
    gpu::{Gpu, download, run, upload},
    tests::Kind,
};
use anyhow::{Result, ensure};
use differential_harness::chains::{Chain, IN_A_KERNEL, INPUTS};
use std::ops::Range;

pub fn tests(seeds: Range<u64>) -> Vec<(String, Kind)> {
    let test = |first| {
        (format!("chains_{first}"), Kind::Launch(Box::new(move |gpu: &Gpu| check(gpu, first))))
    };
    seeds.step_by(IN_A_KERNEL as usize).map(test).collect()
}

fn check(gpu: &Gpu, first: u64) -> Result<()> {
    let bytes = upload(&Vec::from_iter((0..INPUTS).map(|i| i as u8)))?;
    let halves = upload(&Vec::from_iter((0..INPUTS).map(|i| i as u16)))?;
    let out = upload(&vec![0xDEAD_BEEF_u32; INPUTS * IN_A_KERNEL as usize])?;
    let (kernel, blocks) = (format!("chains_{first}"), INPUTS as u32 / 256);
    run!(
        gpu,
        &kernel,
        blocks,
        256,
        (bytes.as_device_ptr(), halves.as_device_ptr(), out.as_device_ptr())
    )?;
    let mut faults = Vec::new();
    for (offset, found) in download(&out)?.chunks(INPUTS).enumerate() {
        let chain = Chain::generate(first + offset as u64);
        let results = found[..chain.period()]
            .iter()
            .zip(offset..)
            .map(|(&found, input)| (input % chain.period(), found, chain.apply(input)));
        let wrong: Vec<_> = results.filter(|(_, found, expected)| found != expected).collect();
        if let Some((input, found, expected)) = wrong.first() {
            faults.push(format!(
                "{} is wrong for {} inputs: {input:#x} gives {found:#x}, not {expected:#x}",
                chain.source(),
                wrong.len()
            ));
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join(" | "));
    Ok(())
}
