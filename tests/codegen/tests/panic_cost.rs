//! By ptxas's own count, panic messages cost ordinary kernels no occupancy, and their fast paths no spills in a
//! release build.

use std::fs;
use test_support::{Project, repository, succeeds, toolkit};
use warpkiln_toolkit::{NvvmArch, Resources};

#[test]
fn a_release_build_keeps_its_occupancy() {
    ptx_that_costs_nothing("panic_cost", &[], 0);
}

#[test]
fn a_cap_keeps_the_occupancy_of_a_dev_build() {
    // Overflow checks take registers too, and the cap is worth one spilled word.
    assert!(ptx_that_costs_nothing("panic_cost_dev", &["--dev"], 4).contains(".maxnreg 32"));
}

fn ptx_that_costs_nothing(name: &str, flags: &[&str], spill_bytes: u32) -> String {
    let source =
        fs::read_to_string(repository().join("tests/device/library/src/costs.rs")).unwrap();
    let project = Project::kernels(name, "", &source);
    let [trap_only, with_messages] = [&["--trap-only"][..], &[]].map(|panics| {
        succeeds(project.build().args(flags).args(panics));
        toolkit().resources(&project.path("out.ptx"), NvvmArch::Compute90).unwrap()
    });
    assert_eq!([with_messages.len(), trap_only.len()], [source.matches("#[kernel").count(); 2]);
    let warps = |kernel: Resources| (2048 / kernel.registers.next_multiple_of(8) / 4).min(16);
    for ((name, with_messages), (_, trap_only)) in with_messages.into_iter().zip(trap_only) {
        assert!(
            with_messages.own_spill_bytes <= trap_only.own_spill_bytes + spill_bytes
                && warps(with_messages) >= warps(trap_only),
            "{name}: {with_messages:?}, and with bare traps {trap_only:?}"
        );
    }
    fs::read_to_string(project.path("out.ptx")).unwrap()
}
