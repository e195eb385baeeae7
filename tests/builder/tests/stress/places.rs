//! Odd paths, odd line ends, and where the kernel crate lies.

use crate::{
    fixture::{Fixture, assert_stores, compiler},
    sandbox::Needs,
    trials,
};
use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};
use test_support::{bare_kernel, fails_saying, manifest, succeeds, warpkiln};
use warpkiln_toolkit::store;

pub fn all() -> Vec<libtest_mimic::Trial> {
    trials![Needs::Nothing;
        folders_may_have_any_letters,
        a_path_that_is_not_utf8_is_named,
        relative_settings_start_from_the_working_folder,
        crlf_and_a_byte_order_mark_change_nothing,
        the_crate_may_be_a_member_or_excluded_but_not_unlisted,
        slow_the_sysroot_builds_in_a_home_with_any_letters,
    ]
}

const AWKWARD: &str = "dépôt 日本 'a' \"b\" {c} $d #e =f, \\g";

fn builds_in_awkward_home(rustc: impl Fn(&Fixture) -> std::path::PathBuf) {
    let fixture = Fixture::new();
    let plain = fixture.builds(&mut fixture.build());
    fixture.remove("out");
    let [home, target] = ["home", "target"].map(|name| fixture.path(&format!("{name} {AWKWARD}")));
    // The dummy linker gets these paths too.
    fixture.set_manifest("[dependencies]\nhelper = { path = \"../helper\" }");
    fixture.write_crate(
        "helper",
        "[lib]\ncrate-type = [\"cdylib\", \"rlib\"]",
        &bare_kernel("*out = 1"),
    );
    let mut build = fixture.build_at_home(&home);
    build
        .env("CARGO_TARGET_DIR", &target)
        .env("RUSTC", rustc(&fixture))
        .env("CARGO", compiler().cargo);
    assert_eq!(fixture.builds(&mut build), plain);
    assert_eq!(store::entries_named(&home.join(".cache/warpkiln"), "sysroot-").len(), 1);
    assert!(target.join("warpkiln").is_dir());
}

fn folders_may_have_any_letters() {
    builds_in_awkward_home(Fixture::quick_rustc);
}

fn slow_the_sysroot_builds_in_a_home_with_any_letters() {
    builds_in_awkward_home(|_| compiler().rustc);
}

fn a_path_that_is_not_utf8_is_named() {
    let fixture = Fixture::new();
    let latin1 = fixture.path("").join(OsStr::from_bytes(b"caf\xe9"));
    let parts = ["caf\u{fffd}", "is not valid UTF-8", "help: rename"];
    fails_saying(fixture.build_with_cache(&latin1).env("RUSTC", fixture.quick_rustc()), &parts);
    fails_saying(fixture.build().env("CARGO_TARGET_DIR", &latin1), &parts);
    fs::rename(fixture.path("kernels"), latin1.join("kernels")).unwrap();
    fails_saying(warpkiln().arg("build").current_dir(latin1.join("kernels")), &parts);
}

fn relative_settings_start_from_the_working_folder() {
    let fixture = Fixture::new();
    fixture.write_script("tools/wrapper", "exec \"$@\"");
    let mut build = fixture.build_with_cache("cache");
    build.env("RUSTC", fixture.quick_rustc()).env("RUSTC_WRAPPER", "tools/wrapper");
    fixture.builds(build.env("CARGO_TARGET_DIR", "elsewhere"));
    assert!(fixture.path("elsewhere/warpkiln").is_dir() && fixture.path("cache").is_dir());
}

fn crlf_and_a_byte_order_mark_change_nothing() {
    let fixture = Fixture::new();
    let plain = fixture.builds(&mut fixture.build());
    fixture.remove("out");
    let as_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for file in ["kernels/Cargo.toml", "kernels/src/lib.rs"] {
        fixture.write(file, as_on_windows(&fixture.read(file)));
    }
    assert_eq!(fixture.builds(&mut fixture.build()), plain);

    fixture.write("kernels/src/lib.rs", as_on_windows("use sdt::fmt;\n"));
    fails_saying(&mut fixture.build(), &["src/lib.rs:1:5\n  |\n1 | use sdt::fmt;\n  |     ^^^ "]);
}

fn the_crate_may_be_a_member_or_excluded_but_not_unlisted() {
    let fixture = Fixture::new();
    fixture.write("kernels/Cargo.toml", manifest("kernels", ""));
    fixture.write("Cargo.toml", "[workspace]\nresolver = \"3\"\n");
    fails_saying(&mut fixture.build(), &["believes it's in a workspace", "`workspace.members`"]);

    for (list, root, value) in [("members", "", 1111111), ("exclude", "kernels/", 2222222)] {
        fixture.write(
            "Cargo.toml",
            format!("[workspace]\nresolver = \"3\"\n{list} = [\"kernels\"]\n"),
        );
        fixture.write("kernels/src/lib.rs", bare_kernel(&format!("*out = {value}")));
        succeeds(fixture.build().env_remove("CARGO_TARGET_DIR"));
        assert_stores(&fixture.ptx(), value);
        assert!(fixture.path(&format!("{root}target/warpkiln")).is_dir());
    }
}
