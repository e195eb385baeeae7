//! The user's own flags, profiles, wrapper and compiler.

use crate::{
    fixture::{Fixture, assert_stores},
    sandbox::Needs,
    trials,
};
use test_support::{bare_kernel, fails_saying, succeeds};

pub fn all() -> Vec<libtest_mimic::Trial> {
    trials![Needs::Nothing;
        host_flags_do_not_reach_the_gpu,
        flags_for_the_gpu_do_in_every_spelling,
        flags_for_every_target_cannot_undo_ours,
        profile_settings_change_nothing,
        the_dev_profile_checks_a_package_that_is_set_to_level_0,
        the_target_folder_may_be_configured_but_not_an_argument,
        a_wrapper_compiles_the_device_crates,
        an_untested_compiler_is_not_used,
    ]
}

const CONFIG: &str = "kernels/.cargo/config.toml";
const ON_HELPER: &str = "[dependencies]\nhelper = { path = \"../helper\" }\n";

/// rustc refuses the last for a GPU.
pub const HOST_FLAGS: [&str; 3] = ["-Ctarget-cpu=native", "--cfg=marked", "-Clinker-flavor=gcc"];

/// Stores 1111111, or 2222222 if compiled with `--cfg marked`.
pub fn marked_kernel() -> String {
    let kernel = bare_kernel("*out = if cfg!(marked) { 2222222 } else { 1111111 }");
    format!("#![allow(unexpected_cfgs)]\n{kernel}")
}

fn host_flags_do_not_reach_the_gpu() {
    let fixture = Fixture::new();
    fixture.write("kernels/src/lib.rs", marked_kernel());
    let check = |mut build: std::process::Command| {
        let said = succeeds(&mut build);
        assert!(!said.contains("warning") && !said.contains("recognized"), "{said}");
        assert_stores(&fixture.ptx(), 1111111);
        fixture.remove("out");
        fixture.remove("target");
    };
    for (name, separator) in
        [("RUSTFLAGS", " "), ("CARGO_ENCODED_RUSTFLAGS", "\x1f"), ("CARGO_BUILD_RUSTFLAGS", " ")]
    {
        let mut build = fixture.build();
        build.env(name, HOST_FLAGS.join(separator));
        check(build);
    }
    for table in ["build", "target.'cfg(unix)'"] {
        fixture.write(CONFIG, format!("[{table}]\nrustflags = {HOST_FLAGS:?}"));
        check(fixture.build());
    }
}

fn flags_for_the_gpu_do_in_every_spelling() {
    let fixture = Fixture::new();
    fixture.write("kernels/src/lib.rs", marked_kernel());
    let check = |build: &mut std::process::Command| {
        succeeds(build.env("RUSTFLAGS", "-Ctarget-cpu=native"));
        assert_stores(&fixture.ptx(), 2222222);
        fixture.write(CONFIG, "");
        succeeds(&mut fixture.build());
        assert_stores(&fixture.ptx(), 1111111);
    };
    check(fixture.build().env("CARGO_TARGET_NVPTX64_NVIDIA_CUDA_RUSTFLAGS", "--cfg marked"));
    for table in ["nvptx64-nvidia-cuda", "'cfg(target_os = \"cuda\")'"] {
        for flags in ["[\"--cfg\", \"marked\"]", "\"--cfg marked\""] {
            fixture.write(CONFIG, format!("[target.{table}]\nrustflags = {flags}"));
            check(&mut fixture.build());
        }
    }
}

/// A kernel whose PTX shows how it and its dependency were compiled.
fn with_helper() -> Fixture {
    let fixture = Fixture::new();
    fixture.set_manifest(ON_HELPER);
    let source = "#[inline(never)]
        pub fn add(sum: &mut u32, other: &u32) { *sum += *other; *sum ^= *other + 1234567 }";
    fixture.write_crate("helper", "", source);
    let body = "helper::add(out, unsafe { &*(*out as usize as *const u32) })";
    fixture.write("kernels/src/lib.rs", bare_kernel(body));
    fixture
}

fn ptx_of(fixture: &Fixture, build: &mut std::process::Command) -> String {
    succeeds(build);
    let ptx = fixture.ptx();
    assert!(ptx.contains("1234567"), "{ptx}");
    fixture.remove("out");
    ptx
}

fn flags_for_every_target_cannot_undo_ours() {
    let fixture = with_helper();
    let plain = ptx_of(&fixture, &mut fixture.build());
    let flags = ["-Copt-level=0", "-Cpanic=unwind", "-Ccodegen-units=16", "-Ctarget-cpu=native"];
    for table in ["nvptx64-nvidia-cuda", "'cfg(all())'", "'cfg(target_os = \"cuda\")'"] {
        fixture.write(CONFIG, format!("[target.{table}]\nrustflags = {flags:?}"));
        assert_eq!(ptx_of(&fixture, &mut fixture.build()), plain, "{table}");
    }
}

fn profile_settings_change_nothing() {
    let fixture = with_helper();
    let plain = ptx_of(&fixture, &mut fixture.build());
    for profile in [
        "lto = \"fat\"\npanic = \"unwind\"\nstrip = true\nopt-level = \"z\"",
        "lto = \"thin\"\npanic = \"abort\"\ndebug = 2\nsplit-debuginfo = \"packed\"\nopt-level = 0",
        "[profile.release.package.helper]\nopt-level = 0\ncodegen-units = 16\nincremental = true",
        "[profile.release.package.\"*\"]\nopt-level = \"s\"\nstrip = true\ndebug = false",
    ] {
        fixture.set_manifest(&format!("{ON_HELPER}[profile.release]\n{profile}"));
        assert_eq!(ptx_of(&fixture, &mut fixture.build()), plain, "{profile}");
    }
    let variables =
        [("CARGO_PROFILE_RELEASE_LTO", "true"), ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1")];
    assert_eq!(ptx_of(&fixture, fixture.build().envs(variables)), plain);
}

fn the_dev_profile_checks_a_package_that_is_set_to_level_0() {
    let fixture = Fixture::new();
    let source = "pub const VALUE: u32 = if cfg!(debug_assertions) { 2222222 } else { 1111111 };";
    fixture.write_crate("helper", "", source);
    fixture.write("kernels/src/lib.rs", bare_kernel("*out = helper::VALUE"));
    for (package, setting, value) in [
        ("helper", "opt-level = 0", 2222222),
        ("helper", "debug-assertions = false", 1111111),
        ("\"*\"", "opt-level = 0", 2222222),
    ] {
        fixture.set_manifest(&format!("{ON_HELPER}[profile.dev.package.{package}]\n{setting}"));
        succeeds(fixture.build().arg("--dev"));
        assert_stores(&fixture.ptx(), value);
    }
}

fn the_target_folder_may_be_configured_but_not_an_argument() {
    let fixture = Fixture::new();
    let config =
        "[build]\ntarget-dir = \"built\"\nbuild-dir = \"between\"\ntarget = \"host-tuple\"";
    fixture.write(CONFIG, config);
    fixture.builds(fixture.build().env_remove("CARGO_TARGET_DIR"));
    assert!(fixture.path("kernels/built/warpkiln").is_dir());
    // In a build script, the outer cargo would be holding that one's lock.
    assert!(!fixture.path("kernels/between").exists());

    let with =
        |argument| fails_saying(fixture.build().args(["--", argument]), &["Warpkiln sets it"]);
    assert!(with("--target-dir=other").contains("help: set CARGO_TARGET_DIR"));
    assert!(with("--release").contains("`--dev`"));
    fixture.edit();
    fixture.builds(fixture.build().args(["--", "--keep-going", "--", "--cfg=for_rustc"]));
}

fn a_wrapper_compiles_the_device_crates() {
    let fixture = with_helper();
    let plain = ptx_of(&fixture, &mut fixture.build());
    fixture.remove("target");
    // sccache refuses in the same way.
    let body = r#"[ "$CARGO_INCREMENTAL" = 1 ] && exit 1; echo "$*" >> "$0.log"; exec "$@""#;
    let mut build = fixture.build();
    build.env("RUSTC_WRAPPER", fixture.write_script("wrapper", body)).env("CARGO_INCREMENTAL", "1");
    assert_eq!(ptx_of(&fixture, &mut build), plain);
    assert!(fixture.read("wrapper.log").contains("--crate-name helper"));

    fails_saying(fixture.build().env("RUSTC_WRAPPER", "not-installed"), &["`not-installed "]);
}

fn an_untested_compiler_is_not_used() {
    let fixture = Fixture::new();
    let version = "rustc 1.199.0\nbinary: rustc\ncommit-hash: unknown\ncommit-date: unknown\n\
        host: host\nrelease: 1.199.0\nLLVM version: 99.1.0";
    let rustc = fixture.write_script("rustc", &format!("echo '{version}'"));
    let parts = ["not tested with Rust 1.199.0", "help: run `warpkiln setup`"];
    fails_saying(fixture.build_with_cache(fixture.path("cache")).env("RUSTC", rustc), &parts);
    assert!(!fixture.path("target").exists());
}
