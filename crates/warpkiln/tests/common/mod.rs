//! The driver is bound once for each process, so each test runs again in a child with its own.

use std::{env, fs, process::Command};

const IS_CHILD: &str = "WARPKILN_TEST_CHILD";

/// Runs `check` in a process whose driver is built from `source`, or is missing.
pub fn with_driver(source: Option<&str>, check: impl Fn()) {
    if env::var_os(IS_CHILD).is_some() {
        return check();
    }
    let folder = tempfile::tempdir().unwrap();
    let (file, library) = (folder.path().join("driver.c"), folder.path().join("libcuda.so.1"));
    if let Some(source) = source {
        fs::write(
            &file,
            format!(
                "{source}\n#ifndef VERSION\n#define VERSION 13000\n#endif\n\
                 int cuDriverGetVersion(int *version) {{ *version = VERSION; return 0; }}"
            ),
        )
        .unwrap();
        // The same code also stands for one of the driver's own libraries.
        for name in ["libcuda.so.1", "libnvidia-ptxjitcompiler.so.77"] {
            let mut cc = Command::new("cc");
            cc.args(["-shared", "-fPIC", &format!("-Wl,-soname,{name}"), "-o"])
                .arg(folder.path().join(name));
            assert!(cc.arg(&file).arg("-ldl").status().unwrap().success());
        }
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(IS_CHILD, "1")
        .env_remove("WARPKILN_DEVICE")
        .env("WARPKILN_LIBCUDA", library);
    let said = String::from_utf8(child.output().unwrap().stdout).unwrap();
    assert!(said.contains("ok. 1 passed"), "{said}");
}
