//! `warpkiln build`: bad input, broken tools, and what the PTX depends on.

use std::{fs, os::unix::fs::symlink, path::PathBuf, process::Command};
use test_support::{
    Project, STORE_KERNEL, bare_kernel, fails_saying, manifest, ours, succeeds, toolkit,
};
use warpkiln_toolkit::{Compiler, Environment};

#[test]
fn a_failed_build_shows_rustcs_diagnostic_and_keeps_the_old_output() {
    let project = Project::kernels("keeps_output", "", STORE_KERNEL);
    succeeds(&mut project.build());
    let before = project.read("out.ptx");
    assert!(before.contains("1234567"));

    project.write("src/lib.rs", STORE_KERNEL.replace("1234567", "\"text\""));
    fails_saying(&mut project.build(), &["error[E0308]: mismatched types", "src/lib.rs:3:12"]);
    assert_eq!(project.read("out.ptx"), before);

    project.write("src/lib.rs", STORE_KERNEL.replace("1234567", "7654321"));
    succeeds(&mut project.build());
    assert!(project.read("out.ptx").contains("7654321"));
}

#[test]
fn a_wrong_path_architecture_or_setting_is_named() {
    let project = Project::kernels("wrong_input", "", STORE_KERNEL);
    fails_saying(
        project.build().args(["--arch", "sm_91"]),
        &["unknown GPU architecture `sm_91`", "sm_90a"],
    );
    fails_saying(
        project.build().args(["--manifest-path", "nowhere/Cargo.toml"]),
        &["no kernel crate at", "nowhere"],
    );
    fails_saying(
        project.build().env("WARPKILN_TOOLKIT", project.path("src")),
        &["has no libnvvm.so", "warpkiln setup"],
    );
    fails_saying(
        project.build().env("WARPKILN_SYSROOT", project.path("src")),
        &["not a device sysroot"],
    );
    fails_saying(
        project.build().env("WARPKILN_LIBLLVM", project.path("Cargo.toml")),
        &["cannot load", "WARPKILN_LIBLLVM"],
    );
    fails_saying(project.build().env("WARPKILN_TIME_LIMIT", "soon"), &["whole number of seconds"]);
    assert!(!project.path("out.ptx").exists());

    project.write("Cargo.toml", "[workspace]\n");
    fails_saying(&mut project.build(), &["is a workspace, not a kernel crate"]);
    project.write("Cargo.toml", "[package\n");
    fails_saying(&mut project.build(), &["cargo cannot read"]);
}

#[test]
fn a_missing_toolkit_is_not_downloaded() {
    let project = Project::kernels("no_toolkit", "", STORE_KERNEL);
    let mut command = project.build();
    // A release that does not exist, so that no toolkit on this machine will do.
    command
        .env_remove("WARPKILN_TOOLKIT")
        .env("WARPKILN_CUDA", "13.99")
        .env("WARPKILN_CACHE", project.path("cache"));
    fails_saying(&mut command, &["no CUDA 13.99 toolkit was found", "warpkiln setup"]);
    assert!(!project.path("cache").exists());
}

#[test]
fn rust_src_of_another_release_is_refused() {
    let env = Environment::current();
    let real = Compiler::find(&env).unwrap().rust_src(&env).unwrap();
    let project = Project::kernels("other_src", "", STORE_KERNEL);
    project.write(
        "library/core/src/lib.rs",
        fs::read_to_string(real.join("core/src/lib.rs")).unwrap() + "// newer\n",
    );
    let mut command = project.build();
    command.env_remove("WARPKILN_SYSROOT").env("WARPKILN_RUST_SRC", project.path("library"));
    fails_saying(&mut command, &["does not match Rust", "core/src/lib.rs", "warpkiln setup"]);
}

/// What such a libnvvm gives if it returns: a call to an intrinsic that it did not know.
const RESULT: &str = r#"
    static const char ptx[] = ".version 8.0\n.target sm_75\n.address_size 64\n.extern .func llvm_unknown\n();\n";
    int nvvmGetCompiledResultSize(void *program, size_t *size) { *size = sizeof ptx; return 0; }
    int nvvmGetCompiledResult(void *program, char *text) { __builtin_strcpy(text, ptx); return 0; }"#;

/// A toolkit whose libnvvm runs `body` in place of compiling.
fn toolkit_that(project: &Project, body: &str) -> PathBuf {
    let harmless = ["CreateProgram", "AddModuleToProgram", "LazyAddModuleToProgram"]
        .map(|name| format!("int nvvm{name}(void) {{ return 0; }}\n"));
    project.write("fake.c", format!("#include <signal.h>\n#include <unistd.h>\n{}int nvvmCompileProgram(void) {{ {body} return 0; }}\n{RESULT}", harmless.concat()));
    for (real, place) in [
        (toolkit().libdevice, "fake/nvvm/libdevice/libdevice.10.bc"),
        (toolkit().ptxas, "fake/bin/ptxas"),
    ] {
        fs::create_dir_all(project.path(place).parent().unwrap()).unwrap();
        symlink(real, project.path(place)).unwrap();
    }
    fs::create_dir(project.path("fake/nvvm/lib64")).unwrap();
    succeeds(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-o"])
            .arg(project.path("fake/nvvm/lib64/libnvvm.so.4"))
            .arg(project.path("fake.c")),
    );
    project.path("fake")
}

#[test]
fn a_crash_names_the_stage_and_keeps_the_ir() {
    let project = Project::kernels("crash", "", STORE_KERNEL);
    let crashing = toolkit_that(&project, "raise(SIGSEGV);");
    let said = fails_saying(
        project.build().env("WARPKILN_TOOLKIT", &crashing),
        &["crashed in its `libnvvm` stage, in the pass `libnvvm`", "SIGSEGV"],
    );
    let kept = said
        .lines()
        .find_map(|line| line.strip_prefix("note: the stage's input is kept at "))
        .unwrap();
    assert!(fs::read_to_string(kept).unwrap().contains("define void @store("));

    // Coming first on the library path does not make it the one that is used.
    succeeds(project.build().env("LD_LIBRARY_PATH", crashing.join("lib")));
}

#[test]
fn ptx_that_would_not_load_is_an_error() {
    let project = Project::kernels("unloadable", "", STORE_KERNEL);
    fails_saying(
        project.build().env("WARPKILN_TOOLKIT", toolkit_that(&project, "")),
        &["would not load", "`llvm_unknown` is called but not defined"],
    );
    assert!(!project.path("out.ptx").exists());
}

#[test]
fn libnvvm_gets_a_large_stack() {
    let project = Project::kernels("deep", "", STORE_KERNEL);
    let body = "volatile char *deep = __builtin_alloca(200 << 20); deep[0] = 1; _exit(42);";
    fails_saying(
        project.build().env("WARPKILN_TOOLKIT", toolkit_that(&project, body)),
        &["exit status: 42"],
    );
}

#[test]
fn a_killed_back_end_is_not_called_a_crash() {
    let project = Project::kernels("killed", "", STORE_KERNEL);
    let killing = toolkit_that(&project, "raise(SIGKILL);");
    fails_saying(project.build().env("WARPKILN_TOOLKIT", killing), &["was killed", "memory"]);
}

#[test]
fn a_hang_ends_at_the_time_limit() {
    let project = Project::kernels("hang", "", STORE_KERNEL);
    let mut command = project.build();
    command
        .env("WARPKILN_TOOLKIT", toolkit_that(&project, "pause();"))
        .env("WARPKILN_TIME_LIMIT", "2");
    fails_saying(&mut command, &["was stopped", "after 2 s", "WARPKILN_TIME_LIMIT"]);
}

#[test]
fn barriers_and_kernels_may_come_from_another_kernel_crate() {
    let source = "pub use helper;
        #[cuda_std::kernel]
        pub unsafe fn outer(out: *mut u32) {
            let first = cuda_std::thread::first();
            if first { unsafe { *out = 7 } }
            helper::wait();
            if first { unsafe { *out += 1 } }
        }";
    let project = Project::kernels("with_helper", "helper = { path = \"helper\" }", source);
    let rest = format!(
        "[lib]\ncrate-type = [\"cdylib\", \"rlib\"]\n[dependencies]\n{}",
        ours("warpkiln-std")
    );
    project.write("helper/Cargo.toml", manifest("helper", &rest));
    project.write(
        "helper/src/lib.rs",
        format!("pub fn wait() {{ cuda_std::thread::sync_threads() }}\n{STORE_KERNEL}"),
    );
    succeeds(&mut project.build());
    let ptx = project.read("out.ptx");
    assert!(ptx.contains(".entry store(") && ptx.contains(".entry outer("), "{ptx}");
    assert_eq!(ptx.matches("bar.sync").count(), 1, "{ptx}");
}

#[test]
fn the_ptx_does_not_depend_on_the_folder() {
    let source = "#[inline(never)]
        fn here() -> &'static str { core::panic::Location::caller().file() }
        #[cuda_std::kernel]
        pub fn file_name(i: usize, out: &mut u8) { *out = here().as_bytes()[i] + helper::there().as_bytes()[i] }";
    let [first, second] = [(); 2].map(|()| {
        let outside = Project::empty();
        outside.write("Cargo.toml", manifest("far_helper", ""));
        outside.write("src/lib.rs", "#[inline(never)] pub fn there() -> &'static str { file!() }");
        let dependency =
            format!("helper = {{ package = \"far_helper\", path = {:?} }}", outside.path(""));
        let project = Project::kernels("anywhere", &dependency, source);
        succeeds(&mut project.build());
        project.read("out.ptx")
    });
    assert_eq!(first, second);
}

#[test]
fn two_crates_of_one_name_in_one_target_folder_stay_apart() {
    let values = ["1111111", "2222222"];
    let projects =
        values.map(|value| Project::kernels("twin", "", &STORE_KERNEL.replace("1234567", value)));
    for index in [0, 1, 0] {
        succeeds(&mut projects[index].build());
        assert!(projects[index].read("out.ptx").contains(values[index]));
    }
}

#[test]
fn an_old_libnvvm_on_the_library_path_is_not_used() {
    let project = Project::kernels("shadowed", "", STORE_KERNEL);
    project.write("old.c", "int nvvmCreateProgram(void *program) { __builtin_trap(); }");
    for name in ["libnvvm.so", "libnvvm.so.4"] {
        let mut cc = std::process::Command::new("cc");
        succeeds(cc.current_dir(project.path("")).args([
            "-shared",
            "-fPIC",
            "-Wl,-soname,libnvvm.so.4",
            "-o",
            name,
            "old.c",
        ]));
    }
    succeeds(project.build().env("LD_LIBRARY_PATH", project.path("")));
    assert!(
        project.read("out.ptx").contains(&format!("release {}", test_support::toolkit().release))
    );
}

#[test]
fn a_second_architecture_rebuilds_only_what_can_tell() {
    let source = "#[cuda_std::kernel] pub fn store(out: &mut u32) { *out = if cfg!(target_feature = \"compute_86\") { 8600001 } else { 8000001 } }";
    let project = Project::kernels(
        "two-architectures",
        "sha2 = { version = \"0.11\", default-features = false }",
        source,
    );
    succeeds(project.build().args(["--arch", "sm_80"]));
    assert!(project.read("out.ptx").contains("8000001"));
    let said = succeeds(project.build().args(["--arch", "sm_86"]));
    let compiled = Vec::from_iter(
        said.lines().filter_map(|line| line.trim().strip_prefix("Compiling ")?.split(' ').next()),
    );
    assert!(
        matches!(compiled[..], ["warpkiln-std", "two-architectures"] | ["two-architectures"]),
        "{said}"
    );
    assert!(project.read("out.ptx").contains("8600001"));

    // A build script learns of it only from the target's own flags.
    let script = "fn main() { println!(\"cargo::rustc-env=SEEN={}\", std::env::var(\"CARGO_CFG_TARGET_FEATURE\").unwrap()) }";
    let project = Project::empty();
    project.write("Cargo.toml", manifest("script-can-tell", "[workspace]"));
    project.write("build.rs", script);
    project.write(
        "src/lib.rs",
        bare_kernel("*out = 5000000 + env!(\"SEEN\").ends_with(\"compute_86\") as u32"),
    );
    succeeds(project.build().args(["--arch", "sm_86"]));
    assert!(project.read("out.ptx").contains("5000001"));
}
