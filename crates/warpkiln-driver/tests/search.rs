//! Machines' layouts as folder trees, with small libraries built for the purpose.

use std::{fs, os::unix::fs::symlink, path::PathBuf, process::Command};
use tempfile::TempDir;
use warpkiln_driver::{Driver, Loader, Search, Verdict};

const DRIVER: &str = "int cuInit(unsigned flags) { return 0; } int cuDriverGetVersion(int *version) { *version = 12090; return 0; }";
/// The constructor shows whether the stub was ever loaded.
const STUB: &str = concat!(
    include_str!("stub.c"),
    "__attribute__((constructor)) static void loaded(void) { __builtin_trap(); }"
);

struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The path of `folder`'s libcuda.so.1, with the folder made.
    fn libcuda(&self, folder: &str) -> PathBuf {
        fs::create_dir_all(self.path(folder)).unwrap();
        self.path(folder).join("libcuda.so.1")
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn library(&self, folder: &str, source: &str) -> PathBuf {
        fs::write(self.path("source.c"), source).unwrap();
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-O2", "-Wl,-soname,libcuda.so.1", "-o"])
            .arg(self.libcuda(folder));
        assert!(cc.arg(self.path("source.c")).status().unwrap().success());
        self.libcuda(folder)
    }

    fn search(&self, library_path: &[&str]) -> Search {
        Search {
            root: self.path(""),
            setting: None,
            library_path: library_path.iter().map(|folder| self.path(folder)).collect(),
        }
    }

    /// An ld.so.cache with one other library and then libcuda.so.1 at `path`.
    fn loader_cache(&self, path: &str) -> Vec<u8> {
        let strings = format!("libc.so.6\0libcuda.so.1\0{path}\0");
        let header = [2, strings.len() as u32, 0, 0, 0, 0, 0];
        let entries = [[0x303, 96, 96, 0, 0, 0], [0x303, 106, 119, 0, 0, 0]];
        let numbers =
            header.iter().chain(entries.as_flattened()).flat_map(|number| number.to_ne_bytes());
        let cache: Vec<u8> =
            b"glibc-ld.so.cache1.1".iter().copied().chain(numbers).chain(strings.bytes()).collect();
        fs::create_dir_all(self.path("etc")).unwrap();
        fs::write(self.path("etc/ld.so.cache"), &cache).unwrap();
        cache
    }
}

#[test]
fn each_place_is_found_and_beats_those_before_it_here() {
    let machine = Machine::new();
    machine.loader_cache("/opt/only in cache/libcuda.so.1");
    let multiarch = format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let places = [
        "usr/lib",
        "usr/lib64",
        &multiarch,
        "opt/only in cache",
        "usr/local/nvidia/lib64",
        "usr/lib/wsl/lib",
        "run/opengl-driver/lib",
        "mine",
    ];
    for folder in places {
        let driver = machine.library(folder, DRIVER);
        assert_eq!(machine.search(&["mine"]).find().unwrap(), driver);
    }
    for setting in [machine.path("usr/lib"), machine.libcuda("usr/lib")] {
        let search = Search { setting: Some(setting), ..machine.search(&["mine"]) };
        assert_eq!(search.find().unwrap(), machine.libcuda("usr/lib"));
    }
}

#[test]
fn the_stub_is_told_by_its_content_and_never_loaded() {
    let machine = Machine::new();
    symlink(machine.library("toolkit/innocent", STUB), machine.libcuda("merged/lib")).unwrap();
    let driver = machine.library("a folder named/stubs", DRIVER);
    let loaded =
        Driver::load(&machine.search(&["merged/lib", "toolkit/innocent", "a folder named/stubs"]))
            .unwrap();
    assert_eq!((loaded.path(), loaded.cuda_version()), (&*driver, (12, 9)));
    assert!(loaded.symbol("cuInit").is_some() && loaded.symbol("cuNothing").is_none());

    let message = Driver::load(&machine.search(&["merged/lib"])).unwrap_err().to_string();
    assert!(
        message
            .contains("merged/lib/libcuda.so.1 (from LD_LIBRARY_PATH) is the toolkit's link stub"),
        "{message}"
    );
}

#[test]
fn a_stub_with_other_code_is_told_by_its_answer() {
    let machine = Machine::new();
    machine.library("lib", "volatile int status = 34; int cuInit(void) { return status; } int cuDriverGetVersion(void) { return status; }");
    assert!(Driver::load(&machine.search(&["lib"])).unwrap_err().to_string().contains("link stub"));
}

#[test]
fn a_wrong_setting_is_an_error_even_with_a_driver_elsewhere() {
    let machine = Machine::new();
    machine.library("usr/lib", DRIVER);
    let search = Search { setting: Some(machine.library("stubs", STUB)), ..machine.search(&[]) };
    let message = search.find().unwrap_err().to_string();
    assert!(
        message.starts_with("WARPKILN_LIBCUDA names") && message.contains("link stub"),
        "{message}"
    );
}

#[test]
fn other_files_are_passed_over_and_named() {
    let machine = Machine::new();
    // An ELF header for a 32-bit x86 library.
    let mut header = b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0\x03\0\x03\0\x01".to_vec();
    header.resize(52, 0);
    fs::write(machine.libcuda("lib32"), header).unwrap();
    fs::write(machine.libcuda("empty"), "").unwrap();
    machine.library("other", "int unrelated;");
    fs::create_dir(machine.path("run")).unwrap();
    symlink("/nowhere", machine.path("run/opengl-driver")).unwrap();

    let search = machine.search(&["lib32", "empty", "other"]);
    let verdicts: Vec<_> = search.candidates().map(|candidate| candidate.verdict).take(5).collect();
    let unusable = |reason: &str| Verdict::Unusable(reason.into());
    let dangling = Verdict::Dangling(machine.path("run/opengl-driver"));
    assert_eq!(
        verdicts,
        [
            Verdict::WrongProcessor,
            unusable("it is not a shared library"),
            unusable("it does not define cuInit"),
            dangling,
            Verdict::Missing
        ]
    );
    let message = search.find().unwrap_err().to_string();
    assert!(message.contains("dangling link") && message.contains("usr/lib/wsl/lib"), "{message}");
}

#[test]
fn a_cut_off_loader_cache_lists_nothing() {
    let machine = Machine::new();
    machine.library("cached", DRIVER);
    let cache = machine.loader_cache("/cached/libcuda.so.1");
    assert!(machine.search(&[]).find().is_ok());
    for length in 0..cache.len() {
        fs::write(machine.path("etc/ld.so.cache"), &cache[..length]).unwrap();
        assert!(machine.search(&[]).find().is_err());
    }
}

impl Machine {
    /// libcuda.so.1 as a link to a versioned file, as installers leave it.
    fn versioned(&self, folder: &str, version: &str, source: &str) {
        let link = self.library(folder, source);
        let file = format!("libcuda.so.{version}");
        fs::rename(&link, link.with_file_name(&file)).unwrap();
        symlink(file, link).unwrap();
    }

    fn file(&self, relative: &str, contents: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), contents).unwrap();
    }

    fn mounts(&self) -> String {
        let arguments = Driver::load(&self.search(&[])).unwrap().files().bubblewrap_arguments();
        arguments
            .join(" ".as_ref())
            .to_string_lossy()
            .replace(&*self.0.path().to_string_lossy(), "HOST")
    }
}

#[test]
fn a_library_that_does_not_fit_the_kernel_module_is_passed_over_or_explained() {
    let machine = Machine::new();
    machine.file("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  575.57.08  Sat May 24\nGCC version:  gcc version 12.2.0");
    machine.versioned("compat", "580.65.06", &DRIVER.replacen("return 0", "return 803", 1));
    let message =
        Driver::load(&machine.search(&["compat"])).unwrap().start().unwrap_err().to_string();
    assert!(
        message.contains("version 580.65.06, but the loaded kernel module is 575.57.08")
            && message.contains("help:"),
        "{message}"
    );

    machine.versioned("usr/lib64", "575.57.08", DRIVER);
    assert_eq!(
        Driver::load(&machine.search(&["compat"])).unwrap().path(),
        machine.libcuda("usr/lib64")
    );
    // Where forward compatibility works, the user's choice stands.
    machine.versioned("working compat", "580.65.06", DRIVER);
    assert_eq!(
        Driver::load(&machine.search(&["working compat"])).unwrap().path(),
        machine.libcuda("working compat")
    );
}

#[test]
fn a_gpu_without_its_library_is_a_fault() {
    let machine = Machine::new();
    assert!(machine.search(&[]).find().unwrap_err().is_no_gpu());
    machine.file("dev/nvidiactl", "");
    assert!(!machine.search(&[]).find().unwrap_err().is_no_gpu());
}

#[test]
fn an_fhs_shell_gets_the_drivers_files_from_any_layout() {
    let debian = Machine::new();
    let lib = format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    debian.versioned(&format!("{lib}/nvidia/current"), "580.1", DRIVER);
    for file in [
        &format!("{lib}/libnvidia-gpucomp.so.580.1"),
        &format!("{lib}/libc.so.6"),
        "usr/bin/nvidia-smi",
        "run/dbus/socket",
    ] {
        debian.file(file, "");
    }
    let mounts = debian.mounts();
    let expected = [
        "--tmpfs /run --bind-try HOST/run/dbus /run/dbus",
        "current/libcuda.so.580.1 /run/opengl-driver/lib/libcuda.so.580.1",
        "--symlink libcuda.so.580.1 /run/opengl-driver/lib/libcuda.so.1",
        "/run/opengl-driver/lib/libnvidia-gpucomp.so.580.1",
        "--ro-bind HOST/usr/bin/nvidia-smi /run/opengl-driver/bin/nvidia-smi",
    ];
    assert!(
        expected.iter().all(|part| mounts.contains(part)) && !mounts.contains("libc.so"),
        "{mounts}"
    );

    let wsl = Machine::new();
    wsl.library("usr/lib/wsl/lib", DRIVER);
    wsl.file("usr/lib/wsl/lib/libdxcore.so", "");
    let mounts = wsl.mounts();
    assert!(
        mounts.contains("/run/opengl-driver/lib/libdxcore.so")
            && mounts.ends_with("--ro-bind HOST/usr/lib/wsl /usr/lib64/wsl"),
        "{mounts}"
    );

    let nixos = Machine::new();
    nixos.library("run/opengl-driver/lib", DRIVER);
    assert_eq!(nixos.mounts(), "");
}

#[test]
fn a_loader_from_nix_ignores_the_hosts_cache() {
    let machine = Machine::new();
    let driver = machine.library("opt/driver", DRIVER);
    machine.loader_cache("/opt/driver/libcuda.so.1");
    machine.file("main.c", "int main(void) { return 0; }");
    let loader = Loader { root: machine.path(""), preload: Vec::new(), library_path: Vec::new() };
    for (interpreter, expected) in
        [("/no/store/ld.so", Some(driver)), ("/nix/store/hash-glibc/lib/ld.so", None)]
    {
        let mut cc = Command::new("cc");
        cc.current_dir(machine.path(""))
            .args(["main.c", &format!("-Wl,--dynamic-linker={interpreter}")]);
        // Inside a Nix shell the linker would add the real driver's folder.
        assert!(cc.env_remove("NIX_LDFLAGS").status().unwrap().success());
        let lookup = loader.lookup(&machine.path("a.out")).unwrap();
        assert_eq!(lookup.chosen().map(|found| found.path.clone()), expected);
    }
}

#[test]
#[ignore = "needs WARPKILN_TEST_STUB to name NVIDIA's libcuda.so stub, as .ci/run does"]
fn nvidias_own_stub_is_passed_over() {
    let stub = PathBuf::from(std::env::var_os("WARPKILN_TEST_STUB").unwrap());
    assert_eq!(Verdict::of(&stub), Verdict::Stub);

    let machine = Machine::new();
    symlink(stub, machine.libcuda("merged/lib")).unwrap();
    let driver = machine.library("run/opengl-driver/lib", DRIVER);
    assert_eq!(Driver::load(&machine.search(&["merged/lib"])).unwrap().path(), driver);
}
