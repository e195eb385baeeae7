//! The CPU executor finds races and spins, and gives the same results on any number of cores.

use super::{Check, Defaults, fails_saying};
use crate::gpu::{expect, expect_each};
use anyhow::{Result, ensure};
use device_defaults::{owners::TakeTicketsMethod, races::*};
use std::{collections::BTreeSet, time::Duration};
use warpkiln::{Device, Launch};

pub const TESTS: &[(&str, Check)] = &[
    ("races_name_both_places", |device, _| {
        for which in 1..=11 {
            let (said, line) =
                (race(device, which)?, format!("races.rs:{}:", BEFORE_RACES + which));
            let parts = |mark: &str, end| {
                BTreeSet::from_iter(said.split(mark).skip(1).map(|rest| rest.split(end).next()))
            };
            let (columns, threads) = (parts(&line, [',', '\n']), parts("thread [", ['a', 'w']));
            ensure!(
                said.contains("threads race") && columns.len() == 2 && threads.len() == 2,
                "{which}: {said}"
            );
        }
        Ok(())
    }),
    ("unset_reads", |device, _| {
        for (which, part) in [
            (12, "thread [32, 0, 0] of block [0, 0, 0] reads element 32"),
            (13, "updates element 3"),
        ] {
            let (said, line) =
                (race(device, which)?, format!("races.rs:{}:", BEFORE_RACES + which));
            ensure!(
                said.contains("before anything has set it")
                    && said.contains(part)
                    && said.contains(&line),
                "{said}"
            );
        }
        Ok(())
    }),
    ("ordered_accesses_are_no_race", |device, _| {
        let mut out = device.zeroed(65)?;
        device.load::<Defaults>()?.with(64).no_race(&mut out)?;
        expect_each(out.download()?, |i| if i == 64 { 100 } else { i as u32 })
    }),
    ("a_spin_is_named", |_, _| {
        let device = Device::cpu_with(|cpu| cpu.patience = Duration::ZERO);
        let launched = device
            .load::<Defaults>()?
            .with(Launch::new(3, 2))
            .wait_for_nobody(&mut device.zeroed(1)?);
        fails_saying(launched, &["thread [0, 0, 0] of block", "spins at", "races.rs:"])
    }),
    ("blocks_wait_for_later_ones", |_, _| {
        let device = Device::cpu_with(|cpu| (cpu.patience, cpu.threads) = (Duration::ZERO, 3));
        let mut done = device.zeroed(1)?;
        device.load::<Defaults>()?.with(Launch::new(60, 1)).wait_for_later(&mut done)?;
        expect(done.download()?, vec![60])
    }),
    ("results_repeat_on_any_cores", |_, _| {
        let run = |threads| {
            let device = Device::cpu_with(|cpu| cpu.threads = threads);
            let (mut next, mut tickets) = (device.zeroed(1)?, device.zeroed(60_000)?);
            device
                .load::<Defaults>()?
                .with(Launch::new(40, 64))
                .take_tickets(&mut next, &mut tickets)?;
            anyhow::Ok((tickets.download()?, race(&device, 11)?))
        };
        let alone = run(1)?;
        [2, 3, 8, 8].into_iter().try_for_each(|threads| expect(run(threads)? == alone, true))
    }),
];

fn race(device: &Device, which: u32) -> Result<String> {
    let module = device.load::<Defaults>()?.with(Launch::new(16, 64));
    Ok(format!("{:?}", module.race(which, &mut device.zeroed(2)?)))
}
