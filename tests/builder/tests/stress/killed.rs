//! SIGKILL in mid-build. A mock tool sends it, or the build is held at a pipe, so nothing is timed.

use crate::{
    fixture::{Fixture, through},
    sandbox::Needs,
    trials,
};
use std::{
    fs,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Command, Stdio},
    thread,
    time::Duration,
};
use test_support::{fails_saying, succeeds};
use warpkiln_toolkit::store;

pub fn all() -> Vec<libtest_mimic::Trial> {
    trials![Needs::Nothing;
        killed_while_building_the_sysroot,
        killed_while_cargo_runs,
        killed_in_the_back_end,
        a_tool_that_is_killed_is_named,
    ]
}

const KILL_ALL: &str = "kill -9 -$BUILD";
/// Its cargo and rustc live on for a while, beside the next build.
const KILL_WARPKILN: &str = "kill -9 $BUILD";

/// Runs `build` as a process group of its own, whose ID is in `BUILD`, and expects it to be killed.
#[track_caller]
fn dies(build: &Command) {
    let mut build = through(&["sh", "-c", "export BUILD=$$; exec \"$@\"", "sh"], build);
    let output = build.process_group(0).output().unwrap();
    assert_eq!(output.status.signal(), Some(9), "{}", String::from_utf8_lossy(&output.stderr));
}

fn killed_while_building_the_sysroot() {
    let fixture = Fixture::new();
    let before = fixture.builds(&mut fixture.build());
    fixture.edit();
    let mut build = fixture.build_with_cache(fixture.path("cache"));
    build.env("RUSTC", fixture.quick_rustc());
    for (name, kill) in [("core", KILL_WARPKILN), ("core", KILL_ALL), ("alloc", KILL_ALL)] {
        let cut_short = format!("if [ $name = {name} ]; then : > \"$file\"; {kill}; fi");
        dies(build.env("AFTER_SYSROOT_CRATE", cut_short));
        assert_eq!(fixture.ptx(), before);
    }
    fixture.builds(build.env_remove("AFTER_SYSROOT_CRATE"));
    let hidden = store::entries_named(&fixture.path("cache"), ".");
    assert!(hidden.iter().all(|entry| entry.is_file()), "partial folders are left: {hidden:?}");
}

/// A build that runs `script` in place of rustc on the kernel crate, whose command is `"$@"`.
fn with_rustc_as(fixture: &Fixture, script: &str) -> Command {
    let body =
        "case \"$*\" in *'--crate-name kernels'*) eval \"$SCRIPT\" ;; *) exec \"$@\" ;; esac";
    let mut build = fixture.build();
    build.env("RUSTC_WRAPPER", fixture.write_script("wrapper", body)).env("SCRIPT", script);
    build
}

fn killed_while_cargo_runs() {
    let fixture = Fixture::new();
    let cut_short = r#"for file in "$CARGO_BUILD_BUILD_DIR"/*/release/deps/*.a; do
        [ -f "$file" ] || exit; : > "$file"; done"#;
    let mut before = fixture.builds(&mut with_rustc_as(&fixture, "\"$@\""));
    for script in [
        KILL_ALL.into(),
        format!("\"$@\"; {KILL_ALL}"),
        format!("\"$@\"; {cut_short}; {KILL_ALL}"),
        format!("{KILL_WARPKILN}; \"$@\""),
    ] {
        fixture.edit();
        dies(&with_rustc_as(&fixture, &script));
        assert_eq!(fixture.ptx(), before);
        before = fixture.builds(&mut with_rustc_as(&fixture, "\"$@\""));
    }
}

fn killed_in_the_back_end() {
    let fixture = Fixture::new();
    let mut before = fixture.builds(&mut fixture.build());
    let job = store::entries_named(&fixture.path("target/warpkiln/modules"), "").remove(0);
    for (stage, file) in [("Link", "module.bc"), ("Print", "module.ll"), ("Libnvvm", "module.ptx")]
    {
        fixture.edit();
        // Nothing reads the pipe, so the stage never finishes writing its file.
        let (pipe, stage_file) = (job.join(file), job.join("progress.json"));
        let _ = fs::remove_file(&pipe);
        succeeds(Command::new("mkfifo").arg(&pipe));
        fs::remove_file(&stage_file).unwrap();
        let mut build =
            fixture.build().stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while !fs::read_to_string(&stage_file).is_ok_and(|entered| entered.contains(stage)) {
            assert_eq!(build.try_wait().unwrap(), None, "the build ended before {stage}");
            thread::sleep(Duration::from_millis(10));
        }
        build.kill().unwrap();
        assert_eq!(build.wait().unwrap().signal(), Some(9));
        assert_eq!(fixture.ptx(), before);

        fs::remove_file(&pipe).unwrap();
        fs::write(&pipe, "cut sho").unwrap();
        before = fixture.builds(&mut fixture.build());
    }
}

fn a_tool_that_is_killed_is_named() {
    let fixture = Fixture::new();
    let before = fixture.builds(&mut fixture.build());
    fixture.edit();
    let mut in_sysroot = fixture.build_with_cache(fixture.path("cache"));
    in_sysroot.env("RUSTC", fixture.quick_rustc()).env("AFTER_SYSROOT_CRATE", "kill -9 $$");
    for (mut build, tool) in [
        (in_sysroot, "error: rustc was killed"),
        (with_rustc_as(&fixture, "kill -9 $$"), "error: rustc, or a build script, was killed"),
        (with_rustc_as(&fixture, "kill -9 $PPID"), "error: cargo was killed"),
    ] {
        fails_saying(&mut build, &[tool, "memory", "help: build again"]);
        assert_eq!(fixture.ptx(), before);
    }
    fixture.builds(&mut fixture.build());
}
