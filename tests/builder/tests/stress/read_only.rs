//! Folders that cannot be written to.

use crate::{
    fixture::{Fixture, compiler},
    lockfile::make_stale,
    sandbox::{Mount, Needs, Unwritable},
    trials,
};
use std::path::PathBuf;
use test_support::fails_saying;

pub fn all() -> Vec<libtest_mimic::Trial> {
    let mut all = trials![Needs::Permissions;
        the_source_may_be_unwritable,
        an_unwritable_home_leaves_the_sysroot_to_the_project,
        an_unwritable_target_folder_or_output_is_named,
    ];
    all.extend(trials![Needs::Mounts; the_source_may_be_on_a_read_only_mount]);
    all
}

fn the_source_may_be_unwritable() {
    source_may_be(|folder| Unwritable::new(&folder));
}

fn the_source_may_be_on_a_read_only_mount() {
    source_may_be(Mount::read_only);
}

fn source_may_be<Guard>(protect: impl Fn(PathBuf) -> Guard) {
    let fixture = Fixture::new();
    let protected = protect(fixture.path("kernels"));
    let parts = ["cannot write to the target folder", "help: set CARGO_TARGET_DIR"];
    fails_saying(fixture.build().env_remove("CARGO_TARGET_DIR"), &parts);
    fixture.builds(&mut fixture.build());
    assert!(!fixture.path("kernels/Cargo.lock").exists());
    drop(protected);

    fixture.builds(&mut fixture.build());
    assert!(fixture.path("kernels/Cargo.lock").exists());
    fixture.edit();
    let protected = protect(fixture.path("kernels"));
    let before = fixture.builds(&mut fixture.build());
    drop(protected);

    fixture.edit();
    make_stale(&fixture);
    let protected = protect(fixture.path("kernels"));
    fails_saying(&mut fixture.build(), &["Cargo.lock is out of date", "help: update it"]);
    assert_eq!(fixture.ptx(), before);
    drop(protected);
    fixture.builds(&mut fixture.build());
}

fn an_unwritable_home_leaves_the_sysroot_to_the_project() {
    let fixture = Fixture::new();
    let home = fixture.path("home");
    let _protected = Unwritable::new(&home);
    let mut build = fixture.build_at_home(&home);
    build.env("RUSTC", fixture.quick_rustc()).env("CARGO", compiler().cargo);
    fixture.builds(&mut build);
    fixture.edit();
    fixture.builds(&mut build);
    fixture.assert_sysroot_was_built_once();
}

fn an_unwritable_target_folder_or_output_is_named() {
    let fixture = Fixture::new();
    for (folder, help) in
        [("target", "help: set CARGO_TARGET_DIR"), ("out", "help: make its folder")]
    {
        let before = fixture.builds(&mut fixture.build());
        fixture.edit();
        let _protected = Unwritable::new(&fixture.path(folder));
        fails_saying(&mut fixture.build(), &[&format!("{folder}/"), "Permission denied", help]);
        assert_eq!(fixture.ptx(), before);
    }
    fixture.builds(&mut fixture.build());
}
