//! `--locked` and `--offline`.

use crate::{fixture::Fixture, sandbox::Needs, trials};
use test_support::fails_saying;

pub fn all() -> Vec<libtest_mimic::Trial> {
    trials![Needs::Nothing;
        locked_takes_a_good_lockfile_and_never_changes_a_stale_one,
        offline_fetches_nothing,
    ]
}

/// Adds a dependency that the lockfile does not have.
pub fn make_stale(fixture: &Fixture) {
    fixture.write_crate("helper", "", "");
    fixture.set_manifest("[dependencies]\nhelper = { path = \"../helper\" }");
}

/// A dependency that cargo would have to fetch, though from no further than the project's folder.
pub fn unfetched(fixture: &Fixture) -> String {
    format!("[dependencies]\nfar = {{ git = \"file://{}\" }}", fixture.path("far").display())
}

fn locked_takes_a_good_lockfile_and_never_changes_a_stale_one() {
    let fixture = Fixture::new();
    fixture.builds(&mut fixture.build());
    fixture.edit();
    let before = fixture.builds(fixture.build().args(["--", "--locked"]));
    let lockfile = fixture.read("kernels/Cargo.lock");

    // Its artifacts must be cleaned out first, which is a cargo run too.
    let namesake = Fixture::new();
    namesake.builds(namesake.build().env("CARGO_TARGET_DIR", fixture.path("target")));
    fixture.edit();
    make_stale(&fixture);
    for argument in ["--locked", "--frozen"] {
        fails_saying(fixture.build().args(["--", argument]), &["Cargo.lock", argument, "help: "]);
        assert_eq!(
            (fixture.read("kernels/Cargo.lock"), fixture.ptx()),
            (lockfile.clone(), before.clone())
        );
    }
    fixture.builds(&mut fixture.build());
}

fn offline_fetches_nothing() {
    let fixture = Fixture::new();
    let offline = || {
        let mut build = fixture.build();
        build.args(["--", "--offline"]).env_remove("CARGO_NET_OFFLINE");
        build.env("CARGO_HOME", fixture.path("cargo-home"));
        build
    };
    let before = fixture.builds(&mut offline());
    fixture.edit();
    fixture.set_manifest(&unfetched(&fixture));
    fails_saying(&mut offline(), &["`far`", "offline mode"]);
    assert_eq!(fixture.ptx(), before);
    fixture.set_manifest("");
    fixture.builds(&mut offline());
}
