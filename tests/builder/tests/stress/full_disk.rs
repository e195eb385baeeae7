//! A disk that fills up at one point after another.

use crate::{
    fixture::{Fixture, compiler},
    sandbox::{Mount, Needs},
    trials,
};
use std::process::Command;
use test_support::{fails_saying, warpkiln};
use warpkiln_toolkit::settings;

pub fn all() -> Vec<libtest_mimic::Trial> {
    trials![Needs::Mounts;
        the_target_folder_fills_under_cargo,
        the_target_folder_fills_under_the_back_end,
        the_output_folder_is_full,
        the_temporary_folder_is_full,
        the_cache_fills,
        setup_has_no_room,
        slow_the_target_folder_fills_at_every_step,
        slow_the_cache_fills_under_rustc,
    ]
}

/// With little room, `build` works or says why not; with room again, it works. True if it failed.
#[track_caller]
fn fails_for_space(fixture: &Fixture, disk: &Mount, free: u64, build: &mut Command) -> bool {
    let before = fixture.ptx();
    disk.fill_leaving(free);
    let output = build.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        fixture.assert_current(&fixture.ptx());
    } else {
        let help = said.rsplit_once("\nhelp: ").map_or("", |(_, help)| help);
        let is_clear =
            said.contains("space") && (help.contains("space") || said.contains("help: free"));
        assert!(output.status.code() == Some(1) && is_clear, "with {free} KiB free:\n{said}");
        assert!(!said.contains("crashed"), "{said}");
        assert_eq!(fixture.ptx(), before);
    }
    disk.make_room();
    fixture.builds(build);
    !output.status.success()
}

/// Tries each level from an empty target folder and from a used one.
fn fill_target_folder(fixture: &Fixture, levels: impl Iterator<Item = u64>) {
    let disk = Mount::small_disk(fixture.path("target"), 64);
    fixture.builds(&mut fixture.build());
    let mut failures = 0;
    for free in levels {
        fixture.remove("target/warpkiln");
        for _empty_then_used in 0..2 {
            fixture.edit();
            failures += u32::from(fails_for_space(fixture, &disk, free, &mut fixture.build()));
        }
    }
    assert!(failures > 0);
}

fn the_target_folder_fills_under_cargo() {
    fill_target_folder(&Fixture::new(), [0, 4, 16, 32, 1024, 4096].into_iter());
}

fn slow_the_target_folder_fills_at_every_step() {
    fill_target_folder(&Fixture::new(), (0..80).step_by(4).chain((2560..2800).step_by(16)));
    let with_linking = Fixture::new();
    with_linking.write("kernels/build.rs", "fn main() {}");
    fill_target_folder(&with_linking, (0..8192).step_by(1024));
}

fn the_target_folder_fills_under_the_back_end() {
    let fixture = Fixture::new();
    let disk = Mount::small_disk(fixture.path("target"), 16);
    fixture.builds(&mut fixture.build());
    // cargo has nothing to do, so the back end's files are the ones that do not fit.
    let works = (0..1024).step_by(4).find(|&free| {
        fixture.remove("target/warpkiln/modules");
        !fails_for_space(&fixture, &disk, free, &mut fixture.build())
    });
    assert!(works.is_some_and(|free| free > 8), "{works:?}");
}

fn the_output_folder_is_full() {
    let fixture = Fixture::new();
    let disk = Mount::small_disk(fixture.path("out"), 1);
    fixture.builds(&mut fixture.build());
    fixture.edit();
    assert!(fails_for_space(&fixture, &disk, 0, &mut fixture.build()));
    assert_eq!(fixture.path("out").read_dir().unwrap().count(), 1, "a partial file is left");
}

fn the_temporary_folder_is_full() {
    let fixture = Fixture::new();
    let disk = Mount::small_disk(fixture.path("tmp"), 1);
    // So that the host's linker runs too.
    fixture.write("kernels/build.rs", "fn main() {}");
    fixture.builds(&mut fixture.build());
    fixture.remove("target");
    fixture.edit();
    let mut build = fixture.build();
    fails_for_space(&fixture, &disk, 0, build.env("TMPDIR", fixture.path("tmp")));

    disk.fill_leaving(0);
    fixture.builds(build.args(["--cubin", "out.cubin"]));
    assert!(std::fs::read(fixture.path("out.cubin")).unwrap().starts_with(b"\x7fELF"));
}

fn fill_cache(fixture: &Fixture, rustc: std::path::PathBuf, levels: &[u64]) {
    let before = fixture.builds(&mut fixture.build());
    fixture.edit();
    let disk = Mount::small_disk(fixture.path("cache"), 256);
    let mut build = fixture.build_with_cache(fixture.path("cache"));
    build.env("RUSTC", rustc);
    for &free in levels {
        disk.fill_leaving(free);
        let place = format!("out of disk space in {}\n", fixture.path("cache").display());
        fails_saying(&mut build, &[&place, "help: free some space", "WARPKILN_CACHE"]);
        assert_eq!(fixture.ptx(), before);
    }
    disk.make_room();
    fixture.builds(&mut build);
}

fn the_cache_fills() {
    let fixture = Fixture::new();
    fill_cache(&fixture, fixture.quick_rustc(), &[0, 1024, 32 * 1024]);
}

fn slow_the_cache_fills_under_rustc() {
    fill_cache(&Fixture::new(), compiler().rustc, &[1024]);
}

fn setup_has_no_room() {
    let fixture = Fixture::new();
    let _disk = Mount::small_disk(fixture.path("cache"), 16);
    fixture.write_script("clients/micromamba", "exit 1");
    let mut setup = warpkiln();
    setup.arg("setup").env_clear().env("PATH", fixture.path("clients"));
    setup.env("RUSTC", compiler().rustc).env(settings::CACHE, fixture.path("cache"));
    let said = fails_saying(&mut setup, &["is full", "help: free 512 MiB", "WARPKILN_CACHE"]);
    assert!(!said.contains("network"), "{said}");
}
