//! By ptxas's own count, panic messages cost ordinary kernels no spills and no occupancy.

mod common;

use common::{Project, repository, succeeds, toolkit};
use std::fs;
use warpkiln_toolkit::{NvvmArch, Resources};

#[test]
fn messages_cost_no_spills_and_no_occupancy() {
    let source = fs::read_to_string(repository().join("tests/library/src/costs.rs")).unwrap();
    let project = Project::kernels("panic_cost", "", &source);
    let [speaking, silent] = [&[][..], &["--trap-only"]].map(|flags| {
        succeeds(project.build().args(flags));
        toolkit().resources(&project.path("out.ptx"), NvvmArch::Compute90).unwrap()
    });
    assert_eq!([speaking.len(), silent.len()], [source.matches("#[kernel").count(); 2]);
    let warps = |kernel: Resources| (2048 / kernel.registers.next_multiple_of(8) / 4).min(16);
    for ((name, speaking), (_, silent)) in speaking.into_iter().zip(silent) {
        assert!(
            speaking.spill_bytes <= silent.spill_bytes && warps(speaking) >= warps(silent),
            "{name}: {speaking:?}, and with bare traps {silent:?}"
        );
    }
}
