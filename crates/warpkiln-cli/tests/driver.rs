//! `doctor`, `exec` and `gpu-check`, against the real dynamic loader, with small drivers and programs.

use serde_json::Value;
use std::{
    fs,
    os::unix::{fs::symlink, process::ExitStatusExt},
    path::PathBuf,
    process::Command,
};
use test_support::{Project, fails_saying, succeeds, warpkiln};

const STUB: &str = include_str!("../../warpkiln-driver/tests/stub.c");

/// It answers the trial kernel by arithmetic, but only for PTX that has that entry. An old one takes only cubins.
const DRIVER: &str = r#"
#include <stdlib.h>
#include <string.h>
#define SUCCEEDS(name) int name(void) { return 0; }
SUCCEEDS(cuDeviceGet) SUCCEEDS(cuDevicePrimaryCtxRetain) SUCCEEDS(cuCtxSetCurrent) SUCCEEDS(cuModuleGetFunction)
int cuInit(void) { return getenv("INIT") ? atoi(getenv("INIT")) : 0; }
int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGetName(char *name) { strcpy(name, "Fake GPU"); return 0; }
int cuDeviceGetAttribute(int *value, int which) { *value = which == 75 ? 9 : 0; return 0; }
int cuModuleLoadData(void *module, const char *ptx) {
    return VERSION < 13000 ? (memcmp(ptx + 1, "ELF", 3) ? 222 : 0) : strstr(ptx, ".entry trial(") ? 0 : 218;
}
int cuMemAlloc_v2(void **memory) { *memory = malloc(4); return 0; }
int cuMemcpyHtoD_v2(int *to, int *from) { *to = *from; return 0; }
int cuMemcpyDtoH_v2(int *to, int *from) { *to = *from; return 0; }
int cuLaunchKernel(void *f, int a, int b, int c, int d, int e, int g, int h, void *s, int ***params) {
    **params[0] = **params[0] * 3 + (getenv("WRONG") ? 2 : 1);
    return 0;
}"#;

/// Prints the driver's version as the CUDA runtime would find it, then whether each argument loads.
const RUNTIME: &str = r#"
#include <dlfcn.h>
#include <stdio.h>
int report(char **names) {
    int version = 0;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (driver) ((int (*)(int *))dlsym(driver, "cuDriverGetVersion"))(&version);
    printf("Driver version: %d\n", version);
    for (; *names; names++) printf("%s: %s\n", *names, dlopen(*names, RTLD_NOW) ? "loads" : "absent");
    return 0;
}"#;

struct Machine(Project);

impl Machine {
    /// A stub in a merged `lib`, and a driver for this CUDA version.
    fn new(version: u32) -> Self {
        let machine = Self(Project::empty());
        let library = ["-shared", "-Wl,-soname,libcuda.so.1", &format!("-DVERSION={version}")];
        machine.link(
            "host/libcuda.so.1",
            machine.compile("host/libcuda.so.580.1.2", DRIVER, &library),
        );
        machine.link("merged/libcuda.so.1", machine.compile("stubs/libcuda.so", STUB, &library));
        machine
    }

    fn compile(&self, output: &str, source: &str, flags: &[&str]) -> PathBuf {
        self.0.write("source.c", source);
        fs::create_dir_all(self.0.path(output).parent().unwrap()).unwrap();
        succeeds(
            Command::new("cc")
                .current_dir(self.0.path(""))
                .args(["-O2", "-fPIC", "source.c", "-o", output])
                .args(flags),
        );
        self.0.path(output)
    }

    fn link(&self, at: &str, to: PathBuf) {
        fs::create_dir_all(self.0.path(at).parent().unwrap()).unwrap();
        symlink(to, self.0.path(at)).unwrap();
    }

    /// A program that reaches the driver through a runtime library. Both are linked with `flags`.
    fn program(&self, flags: &[&str]) -> PathBuf {
        self.compile("bin/libruntime.so", RUNTIME, &[&["-shared", "-ldl"], flags].concat());
        let main =
            "int report(char **); int main(int count, char **words) { return report(words + 1); }";
        self.compile(
            "bin/program",
            main,
            &[&["-Lbin", "-lruntime", "-Wl,-rpath,$ORIGIN"], flags].concat(),
        )
    }

    fn with_path(&self, mut command: Command, folders: &[&str]) -> Command {
        let library_path =
            std::env::join_paths(folders.iter().map(|folder| self.0.path(folder))).unwrap();
        command.env("LD_LIBRARY_PATH", library_path).env_remove("WARPKILN_LIBCUDA");
        command
    }

    fn run(&self, subcommand: &str, folders: &[&str]) -> Command {
        let mut command = self.with_path(warpkiln(), folders);
        command.arg(subcommand);
        if subcommand != "doctor" {
            command.env("WARPKILN_CACHE", self.0.path("cache"));
        }
        command
    }
}

fn json(command: &mut Command) -> Value {
    serde_json::from_slice(&command.arg("--json").output().unwrap().stdout).unwrap()
}

#[test]
fn exec_mends_a_program_that_gets_the_stub_and_doctor_says_why_it_does() {
    let machine = Machine::new(13_000);
    let (program, path) = (machine.program(&[]), ["merged", "host"]);
    assert_eq!(
        succeeds(&mut machine.with_path(Command::new(&program), &path)),
        "Driver version: 0\n"
    );
    assert_eq!(
        succeeds(machine.run("exec", &path).arg("--").arg(&program)),
        "Driver version: 13000\n"
    );

    let said = [
        "libruntime.so",
        "merged/libcuda.so.1, which is the toolkit's link stub",
        "take it off LD_LIBRARY_PATH, or run",
    ];
    fails_saying(machine.run("doctor", &path).arg(&program), &said);
    let report = json(machine.run("doctor", &path).arg(&program));
    assert_eq!(
        (&report["ok"], &report["libcuda"][0]["kind"], &report["libcuda"][0]["chosen"]),
        (&false.into(), &"stub".into(), &true.into())
    );
    assert_eq!(report["libcuda"][1]["kind"], "real");
    succeeds(machine.run("doctor", &["host", "merged"]).arg(&program));
}

#[test]
fn doctor_agrees_with_the_loader_on_rpath_and_runpath() {
    for (tags, gets_stub) in [("-Wl,--disable-new-dtags", true), ("-Wl,--enable-new-dtags", false)]
    {
        let machine = Machine::new(13_000);
        let program = machine.program(&[tags, "-Wl,-rpath,$ORIGIN/../merged"]);
        let alone = succeeds(&mut machine.with_path(Command::new(&program), &["host"]));
        assert_eq!(alone == "Driver version: 0\n", gets_stub);
        let report = json(machine.run("doctor", &["host"]).arg(&program));
        assert_eq!(
            report["libcuda"][0]["from"],
            if gets_stub { "RPATH" } else { "LD_LIBRARY_PATH" }
        );
        assert_eq!(report["ok"], !gets_stub);
    }
}

#[test]
fn exec_beats_an_rpath() {
    let machine = Machine::new(13_000);
    let program = machine.program(&["-Wl,--disable-new-dtags", "-Wl,-rpath,$ORIGIN/../merged"]);
    fails_saying(
        machine.run("exec", &["host"]).arg(&program),
        &["LD_PRELOAD cannot hold", "WARPKILN_CACHE"],
    );
    let plain = tempfile::tempdir().unwrap();
    assert_eq!(
        succeeds(machine.run("exec", &["host"]).env("WARPKILN_CACHE", plain.path()).arg(&program)),
        "Driver version: 13000\n"
    );
}

#[test]
fn exec_shows_the_drivers_own_files_and_no_others_and_follows_an_upgrade() {
    let machine = Machine::new(13_000);
    let own = [
        "libnvidia-ptxjitcompiler.so.1",
        "libnvidia-nvvm.so.4",
        "libnvidia-ml.so.1",
        "libcudadebugger.so.1",
        "libdxcore.so",
    ];
    let (foreign, upgraded) = ("libhost-only.so.1", "libnvidia-gpucomp.so.590.3");
    let empty = machine.compile("empty.so", "int nothing;", &["-shared"]);
    own.iter()
        .chain([&foreign])
        .for_each(|name| machine.link(&format!("host/{name}"), empty.clone()));
    machine.compile("host/nvidia-smi", "int main(void) { return 0; }", &[]);
    let program = machine.program(&[]);
    let exec = || {
        let mut command = machine.run("exec", &[]);
        command.env("WARPKILN_LIBCUDA", machine.0.path("host")).arg("--");
        command
    };

    let said = succeeds(exec().arg(&program).args(own).args([foreign, upgraded]));
    assert!(own.iter().all(|name| said.contains(&format!("{name}: loads"))), "{said}");
    assert!(said.ends_with(&format!("{foreign}: absent\n{upgraded}: absent\n")), "{said}");
    succeeds(exec().env("PATH", machine.0.path("bin")).arg("nvidia-smi"));

    fs::remove_file(machine.0.path("host/libcuda.so.1")).unwrap();
    machine.link(
        "host/libcuda.so.1",
        machine.compile("host/libcuda.so.590.3", DRIVER, &["-shared", "-DVERSION=13010"]),
    );
    machine.link(&format!("host/{upgraded}"), empty);
    assert_eq!(
        succeeds(exec().arg(&program).arg(upgraded)),
        format!("Driver version: 13010\n{upgraded}: loads\n")
    );
}

#[test]
fn exec_passes_on_arguments_variables_status_and_signals() {
    let machine = Machine::new(13_000);
    let shell = |script: &str| {
        let mut command = machine.run("exec", &["host"]);
        command.env_remove("CONDA_OVERRIDE_CUDA").args(["--", "sh", "-c", script, "sh"]);
        command
    };
    assert_eq!(
        succeeds(shell("printf '[%s]' \"$@\"").args(["--help", "a b", "", "$HOME"])),
        "[--help][a b][][$HOME]"
    );
    assert_eq!(succeeds(&mut shell("printf %s \"${CONDA_OVERRIDE_CUDA-unset}\"")), "unset");
    assert_eq!(
        succeeds(shell("printf %s $CONDA_OVERRIDE_CUDA").env("CONDA_OVERRIDE_CUDA", "12.4")),
        "12.4"
    );
    assert_eq!(shell("exit 37").status().unwrap().code(), Some(37));
    assert_eq!(shell("kill -TERM $$").status().unwrap().signal(), Some(15));
    assert_eq!(
        machine.run("exec", &["host"]).arg("no-such-program").output().unwrap().status.code(),
        Some(127)
    );
}

#[test]
fn doctor_compiles_and_runs_a_kernel() {
    let machine = Machine::new(13_090);
    let said = succeeds(machine.run("doctor", &["host"]).arg("--require-gpu"));
    for part in [
        "rust-src",
        "LLVM",
        "580.1.2, for CUDA 13.9",
        "takes up to 9.9",
        "Fake GPU (sm_90)",
        "gave the right answer",
    ] {
        assert!(said.contains(part), "{said}");
    }
    fails_saying(machine.run("doctor", &["host"]).env("WRONG", "1"), &["came out as 44"]);
    fails_saying(
        &mut machine.run("doctor", &["merged", "host"]),
        &["link stub", "gave the right answer", "1 fault."],
    );
}

#[test]
fn doctor_names_both_versions_and_tells_no_gpu_from_a_fault() {
    let old = Machine::new(12_040);
    fails_saying(
        &mut old.run("doctor", &["host"]),
        &[
            "the driver takes up to 8.4, and CUDA 1",
            "cure: upgrade the driver",
            "export WARPKILN_CUDA=12.9 WARPKILN_CUBINS=sm_90\n",
        ],
    );

    let machine = Machine::new(13_090);
    let doctor = |status| {
        let mut command = machine.run("doctor", &["host"]);
        command.env("INIT", status).env("WARPKILN_LIBCUDA", machine.0.path("host"));
        command
    };
    assert!(succeeds(&mut doctor("100")).contains("skip   kernel"));
    fails_saying(doctor("100").arg("--require-gpu"), &["sees no GPU"]);
    fails_saying(
        &mut doctor("803"),
        &["is version 580.1.2, but the loaded kernel module is", "restart"],
    );
}

#[test]
fn doctor_looks_through_a_script_and_runs_nothing() {
    let machine = Machine::new(13_000);
    machine.compile(
        "tool",
        "#include <stdio.h>\nint main(void) { return !fopen(\"ran\", \"w\"); }",
        &[],
    );
    machine.0.write("script", "#!/usr/bin/env -S tool --flag\n");
    let mut doctor = machine.run("doctor", &["host"]);
    let said = succeeds(
        doctor.current_dir(machine.0.path("")).env("PATH", machine.0.path("")).arg("script"),
    );
    assert!(
        said.contains("/tool does not mention libcuda.so.1") && !machine.0.path("ran").exists(),
        "{said}"
    );
    fails_saying(machine.run("doctor", &[]).arg("no-such-program"), &["there is no program"]);
    fails_saying(
        machine.run("doctor", &[]).arg(machine.0.path("source.c")),
        &["neither a 64-bit program nor a script"],
    );
}

#[test]
fn gpu_check_skips_only_for_want_of_a_gpu() {
    let machine = Machine::new(13_000);
    let check = |status, flags: &[&str], program| {
        let mut command = machine.run("gpu-check", &[]);
        command.env("INIT", status).env("WARPKILN_LIBCUDA", machine.0.path("host"));
        command.arg("--record").arg(machine.0.path("record")).args(flags).args(["--", program]);
        command
    };
    fails_saying(&mut check("0", &[], "false"), &["failed on Fake GPU"]);
    fails_saying(&mut check("999", &[], "true"), &["cuInit failed"]);
    fails_saying(&mut check("100", &["--require-gpu"], "true"), &["a GPU is required"]);
    assert!(!machine.0.path("record").exists());
    fails_saying(&mut check("0", &["--require-launch"], "true"), &["launched no kernel"]);
    if ["/dev/nvidiactl", "/etc/warpkiln-gpu-runner"].iter().any(|sign| fs::exists(sign).unwrap()) {
        fails_saying(&mut check("100", &[], "true"), &["a GPU is required, since"]);
    } else {
        succeeds(&mut check("100", &[], "false"));
        assert!(machine.0.read("record").starts_with("skipped: "));
    }
    succeeds(&mut check("0", &[], "true"));
    assert_eq!(machine.0.read("record"), "ran on Fake GPU\n");
}

#[test]
fn gpu_runner_copies_the_driver_and_deletes_only_results() {
    let machine = Machine::new(13_000);
    let scripts = [
        (
            "nix",
            "echo /store/a-check.gpu-result; echo /store/b-check.gpu-result.drv; echo /store/c-hello",
        ),
        (
            "nix-store",
            "echo \"$@\" >> \"$0.log\"; [ $1 != --query ] || printf '%s\\n' $3 /store/d-user",
        ),
    ];
    for (name, script) in scripts {
        let path = machine.0.path(&format!("tools/{name}"));
        warpkiln_toolkit::store::write_executable(
            &path,
            format!("#!/bin/sh\n{script}\n").as_bytes(),
        )
        .unwrap();
    }
    machine.0.write("copy/lib/libcuda.so.1.2", "an earlier driver");
    machine.0.write("copy/lib/notes", "mine");
    let run = |folder: &str| {
        let mut command = machine.run("gpu-runner", &[]);
        command
            .env("PATH", machine.0.path("tools"))
            .env("WARPKILN_LIBCUDA", machine.0.path(folder));
        command.arg("--copy-driver").arg(machine.0.path("copy"));
        command
    };
    assert!(succeeds(&mut run("host")).contains("Fake GPU is ready"));
    assert_eq!(
        machine.0.read("tools/nix-store.log"),
        "--query --referrers-closure /store/a-check.gpu-result\n--delete /store/d-user\n--delete --ignore-liveness /store/a-check.gpu-result\n"
    );
    fails_saying(&mut run("copy/lib"), &["the driver itself is there"]);
    assert!(machine.0.path("copy/lib/libcuda.so.1").symlink_metadata().unwrap().is_file());
    assert!(
        !machine.0.path("copy/lib/libcuda.so.1.2").exists()
            && machine.0.read("copy/lib/notes") == "mine"
    );
}

#[test]
#[ignore = "it needs CUDA 12.9; `cargo xtask test --all` runs it"]
fn the_steps_for_an_old_driver_work() {
    let old = Machine::new(12_040);
    let doctor = || {
        let mut command = old.run("doctor", &["host"]);
        command.env("WARPKILN_CUDA", "12.9").env_remove("WARPKILN_TOOLKIT");
        command
    };
    fails_saying(&mut doctor(), &["CUDA 12.9 writes 8.8"]);
    assert!(succeeds(doctor().env("WARPKILN_CUBINS", "sm_90")).contains("gave the right answer"));
}
