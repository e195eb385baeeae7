//! Finding and installing, in folder trees with mock tools and package clients.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};
use tempfile::TempDir;
use warpkiln_toolkit::{Compiler, Environment, NvvmArch, Toolkit, setup, store};

struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("a machine ").tempdir().unwrap())
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn env(&self) -> Environment {
        Environment::isolated(self.0.path())
            .with("HOME", self.path("home"))
            .with("PATH", self.path("bin"))
    }

    fn file(&self, relative: &str, contents: &str) {
        store::write(&self.path(relative), contents.as_bytes()).unwrap();
    }

    fn script(&self, relative: &str, body: &str) {
        // Written by another process: a file that any thread here had open could not be run yet.
        self.file("script", &format!("#!/bin/sh\ncd '{}'\n{body}\n", self.0.path().display()));
        let status = Command::new("install")
            .args(["-D", "-m755"])
            .arg(self.path("script"))
            .arg(self.path(relative))
            .status();
        assert!(status.unwrap().success());
    }

    fn toolkit(&self, base: &str, libnvvm: &str, release: &str) {
        self.file(&format!("{base}/{libnvvm}"), release);
        self.file(&format!("{base}/nvvm/libdevice/libdevice.10.bc"), "");
        self.script(
            &format!("{base}/bin/ptxas"),
            &format!("echo 'Cuda compilation tools, release {release}, V{release}.1'"),
        );
    }

    /// A client that logs its arguments, and copies the folder `download` to where `flag` says.
    fn client(&self, name: &str, flag: &str, then: &str) {
        let copy = format!("while [ \"$1\" != {flag} ]; do shift; done; cp -r download \"$2\"");
        self.script(
            &format!("bin/{name}"),
            &format!("echo {name} \"$@\" >> calls\n{copy}\n{then}"),
        );
    }

    fn calls(&self) -> Vec<String> {
        fs::read_to_string(self.path("calls")).unwrap_or_default().lines().map(Into::into).collect()
    }

    /// The cache's folders, whole or partial.
    fn installed(&self) -> Vec<String> {
        let folders = store::entries_named(&self.path("home/.cache/warpkiln"), "")
            .into_iter()
            .filter(|path| path.is_dir());
        folders.map(|folder| folder.file_name().unwrap().display().to_string()).collect()
    }
}

fn own_install(version: &str) -> String {
    format!("home/.cache/warpkiln/cuda-{version}-{}", std::env::consts::ARCH)
}

fn root_of(env: &Environment) -> PathBuf {
    Toolkit::find(env).unwrap().root
}

#[test]
fn every_layout_is_found() {
    let layouts = [
        ("nixpkgs", "", "nvvm/lib/libnvvm.so"),
        ("conda or NVIDIA's installer", "", "nvvm/lib64/libnvvm.so.4"),
        ("wheels of CUDA 13", "/nvidia/cu13", "lib/libnvvm.so.4"),
        ("wheel of CUDA 12", "/nvidia/cuda_nvcc", "nvvm/lib64/libnvvm.so"),
    ];
    for (name, prefix, libnvvm) in layouts {
        let machine = Machine::new();
        machine.toolkit(&format!("{name}{prefix}"), libnvvm, "13.0");
        for named in [name, &format!("{name}{prefix}")] {
            let found = Toolkit::find(&machine.env().with("WARPKILN_TOOLKIT", machine.path(named)));
            let found = found.unwrap();
            assert_eq!(found.libnvvm, machine.path(&format!("{name}{prefix}/{libnvvm}")));
            assert_eq!(found.ptxas, machine.path(&format!("{name}{prefix}/bin/ptxas")));
        }
    }
}

#[test]
fn the_setting_beats_our_install_which_beats_the_usual_places() {
    let machine = Machine::new();
    let env = machine
        .env()
        .with("CUDA_PATH", machine.path("named"))
        .with("VIRTUAL_ENV", machine.path("venv"));
    let (wheels, own) = ("venv/lib/python3.12/site-packages", own_install("13.0.88"));
    for root in ["usr/local/cuda-13.0", "opt/cuda", "usr/local/cuda", "", wheels, "named", &own] {
        let prefix = if root == wheels { "nvidia/cu13" } else { "." };
        machine.toolkit(
            &format!("./{root}/{prefix}"),
            if root == wheels { "lib/libnvvm.so.4" } else { "nvvm/lib64/libnvvm.so.4" },
            "13.0",
        );
        assert_eq!(root_of(&env), machine.path(root));
    }
    assert_eq!(
        root_of(&env.with("WARPKILN_TOOLKIT", machine.path("opt/cuda"))),
        machine.path("opt/cuda")
    );
}

#[test]
fn a_release_can_be_asked_for() {
    let machine = Machine::new();
    machine.toolkit(&own_install("13.0.88"), "nvvm/lib64/libnvvm.so.4", "13.0");
    machine.toolkit("opt/cuda", "nvvm/lib64/libnvvm.so.4", "12.9");
    let old = Toolkit::find(&machine.env().with("WARPKILN_CUDA", "12.9")).unwrap();
    assert_eq!(old.root, machine.path("opt/cuda"));
    assert!(old.check_arch(NvvmArch::Compute61).is_ok());
    assert!(
        old.check_arch(NvvmArch::Compute110).unwrap_err().to_string().contains("needs CUDA 13.0")
    );
    assert!(
        Toolkit::find(&machine.env().with("WARPKILN_CUDA", "twelve"))
            .unwrap_err()
            .to_string()
            .contains("major.minor")
    );
}

#[test]
fn what_was_passed_over_is_explained() {
    let machine = Machine::new();
    machine.toolkit("usr/local/cuda", "nvvm/lib64/libnvvm.so.4", "11.8");
    machine.toolkit("opt/cuda", "lib/libnvidia-nvvm.so.4", "13.0");
    let message = Toolkit::find(&machine.env()).unwrap_err().to_string();
    for part in [
        "usr/local/cuda: it is CUDA 11.8",
        "opt/cuda: it has no libnvvm.so",
        "help: run `warpkiln setup`",
    ] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn setup_installs_the_pinned_toolkit_unless_another_was_chosen() {
    let machine = Machine::new();
    machine.toolkit("opt/cuda", "nvvm/lib64/libnvvm.so.4", "13.1");
    machine.toolkit("download/nvidia/cu13", "lib/libnvvm.so.4", "13.0");
    machine.client("pip", "--target", "");
    let root = |env| setup::ensure_toolkit(&env).unwrap().root;
    assert_eq!(
        root(machine.env().with("WARPKILN_TOOLKIT", machine.path("opt/cuda"))),
        machine.path("opt/cuda")
    );
    assert_eq!(root(machine.env().with("WARPKILN_CUDA", "13.1")), machine.path("opt/cuda"));
    assert!(machine.calls().is_empty());
    assert_eq!(root(machine.env()), machine.path(&own_install("13.0.88")));
}

#[test]
fn setup_moves_on_from_a_client_that_fails() {
    let machine = Machine::new();
    machine.toolkit("download/nvidia/cu13", "lib/libnvvm.so.4", "13.0");
    machine.client("conda", "--prefix", "exit 1");
    machine.client("pip", "--target", "");
    assert_eq!(
        setup::ensure_toolkit(&machine.env()).unwrap().root,
        machine.path(&own_install("13.0.88"))
    );
    let calls = machine.calls();
    assert!(
        calls[0].contains("--channel conda-forge") && calls[0].contains("cuda-nvvm-impl==13.0.88"),
        "{calls:?}"
    );
    assert!(calls[1].contains("nvidia-nvvm==13.0.88"), "{calls:?}");

    setup::ensure_toolkit(&machine.env()).unwrap();
    assert_eq!(machine.calls(), calls, "nothing is installed twice");
}

#[test]
fn a_failed_or_killed_setup_leaves_nothing_half_made() {
    let machine = Machine::new();
    assert!(
        setup::ensure_toolkit(&machine.env())
            .unwrap_err()
            .to_string()
            .contains("install one of pixi")
    );

    machine.toolkit("download", "nvvm/lib64/libnvvm.so.4", "13.0");
    machine.client("micromamba", "--prefix", "rm -r \"$2/bin\"");
    assert!(
        setup::ensure_toolkit(&machine.env())
            .unwrap_err()
            .to_string()
            .contains("micromamba: it has no bin/ptxas")
    );
    assert_eq!(machine.installed(), [""; 0]);

    // What a killed run leaves, and an install that has since lost a file.
    let name = Path::new(&own_install("13.0.88")).file_name().unwrap().display().to_string();
    machine.file(&format!("home/.cache/warpkiln/.{name}.partial-x/new/bin/ptxas"), "");
    machine.file(&format!("{}/nvvm/lib64/libnvvm.so.4", own_install("13.0.88")), "");
    machine.client("micromamba", "--prefix", "");
    setup::ensure_toolkit(&machine.env()).unwrap();
    assert_eq!(machine.installed(), [name]);
}

#[test]
fn concurrent_setups_install_once() {
    let machine = Machine::new();
    machine.toolkit("download", "nvvm/lib64/libnvvm.so.4", "13.0");
    machine.client("mamba", "--prefix", "sleep 0.3");
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| setup::ensure_toolkit(&machine.env()).unwrap());
        }
    });
    assert_eq!((machine.calls().len(), machine.installed().len()), (1, 1));
}

#[test]
fn rustup_fetches_rust_src_into_a_home_of_its_own() {
    let real = Environment::current();
    let compiler = Compiler::find(&real).unwrap();
    let source = compiler.rust_src(&real).unwrap();

    // The real compiler's libraries, in a sysroot that has no rust-src whatever this machine has.
    let machine = Machine::new();
    fs::create_dir_all(machine.path("sysroot/lib/rustlib")).unwrap();
    std::os::unix::fs::symlink(
        store::entries_named(&compiler.sysroot.join("lib/rustlib"), std::env::consts::ARCH)
            .remove(0),
        machine.path("sysroot/lib/rustlib/host"),
    )
    .unwrap();
    fake_rustc(&machine, "1.95.0", "22.1.2");
    let library = "$RUSTUP_HOME/toolchains/1.95.0-host/lib/rustlib/src/rust/library";
    machine.script("bin/rustup", &format!("echo \"$RUSTUP_HOME\" >> calls; mkdir -p \"{library}\"; cp -RL '{}/core' \"{library}\" && chmod -R u+w \"{library}\"", source.display()));

    let env = machine.env().with("RUSTC", machine.path("rustc"));
    let compiler = Compiler::find(&env).unwrap();
    assert!(compiler.rust_src(&env).unwrap_err().to_string().contains("found no rust-src"));
    assert_eq!(
        setup::ensure_rust_src(&env, &compiler).unwrap(),
        machine.path("home/.cache/warpkiln/rust-src-1.95.0/library")
    );
    assert!(Path::new(&machine.calls()[0]).starts_with(machine.path("home/.cache/warpkiln")));
}

#[test]
fn an_untested_compiler_is_used_for_the_gpu_only_if_it_is_chosen() {
    for (release, llvm, is_supported) in [
        ("1.94.0", "21.1.8", false),
        ("1.97.0", "22.1.8", true),
        ("1.96.0-beta.1", "22.1.2", true),
        ("1.99.0", "23.1.0", true),
        ("1.104.0", "24.1.0", false),
    ] {
        let machine = Machine::new();
        fake_rustc(&machine, release, llvm);
        let env = machine.env().with("RUSTC", machine.path("rustc"));
        let message = Compiler::find(&env).unwrap_err().to_string();
        assert!(message.contains(release) && message.contains("run `warpkiln setup`"), "{message}");
        assert_eq!(
            Compiler::find(&env.with("WARPKILN_RUSTC", machine.path("rustc"))).is_ok(),
            is_supported,
            "{release}"
        );
    }
}

#[test]
fn setup_installs_the_pinned_compiler_beside_an_untested_one() {
    let machine = Machine::new();
    fake_rustc(&machine, "1.95.0", "22.1.2");
    machine.script("download/bin/cargo", "");
    machine.script("download/bin/gcc", "");
    fs::rename(machine.path("rustc"), machine.path("download/bin/rustc")).unwrap();
    fake_rustc(&machine, "1.99.0", "23.1.0");
    machine.client("micromamba", "--prefix", "");

    let env = machine.env().with("RUSTC", machine.path("rustc"));
    let compiler = setup::ensure_compiler(&env).unwrap();
    assert_eq!([compiler.release(), compiler.for_host().release()], ["1.95.0", "1.99.0"]);
    assert!(compiler.cargo.starts_with(machine.path("home/.cache/warpkiln")));
    assert!(!compiler.rustc.with_file_name("gcc").exists());
    assert_eq!(setup::ensure_compiler(&env).unwrap().rustc, compiler.rustc);
    assert!(matches!(&machine.calls()[..], [call] if call.contains("rust==1.95.0")));
}

#[test]
fn a_toolkit_of_two_releases_is_passed_over() {
    let machine = Machine::new();
    let wheels = "venv/lib/python3.12/site-packages";
    machine.toolkit(&format!("{wheels}/nvidia/cu13"), "lib/libnvvm.so.4", "13.0");
    machine.file(
        &format!("{wheels}/nvidia/cu13/lib/libnvvm.so.4"),
        "\0Cuda compilation tools, release 13.5, V13.5.37\0",
    );
    let env = machine.env().with("VIRTUAL_ENV", machine.path("venv"));
    for env in [env.clone(), env.clone().with("WARPKILN_TOOLKIT", machine.path(wheels))] {
        let message = Toolkit::find(&env).unwrap_err().to_string();
        assert!(
            message.contains("its libnvvm is from CUDA 13.5, and its ptxas from CUDA 13.0"),
            "{message}"
        );
    }
    machine.toolkit("opt/cuda", "nvvm/lib64/libnvvm.so.4", "13.0");
    assert_eq!(root_of(&env), machine.path("opt/cuda"));
}

fn fake_rustc(machine: &Machine, release: &str, llvm: &str) {
    let version = format!(
        "rustc {release}\nbinary: rustc\ncommit-hash: unknown\ncommit-date: unknown\nhost: host\nrelease: {release}\nLLVM version: {llvm}"
    );
    machine.script(
        "rustc",
        &format!("if [ \"$1\" = -vV ]; then echo '{version}'; else echo \"$PWD/sysroot\"; fi"),
    );
}

/// The flake checks a caller's architectures against that list.
#[test]
fn the_pins_list_every_architecture_once() {
    let groups = &warpkiln_toolkit::pins::PINS.cuda.architectures;
    let mut listed = Vec::from_iter(
        groups.iter().flat_map(|group| &group.names).map(|name| format!("sm_{name}")),
    );
    let mut known =
        Vec::from_iter(warpkiln_toolkit::NvvmArch::ALL.iter().map(|arch| arch.sm_name()));
    listed.sort();
    known.sort();
    assert_eq!(listed, known);
}
