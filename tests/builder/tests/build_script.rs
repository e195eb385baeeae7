//! `CudaBuilder` in a real build.rs, under plain cargo.

use std::fs;
use test_support::{Project, STORE_KERNEL, cargo_in, manifest, ours, patch, succeeds};
use warpkiln_toolkit::{Environment, Toolkit, pins::PINS, settings};

const BUILD_SCRIPT: &str = r#"
use std::io::Write;
fn main() {
    let mut log = std::fs::File::options().create(true).append(true).open("runs.log").unwrap();
    writeln!(log, "before").unwrap();
    let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    let built = cuda_builder::CudaBuilder::new("kernels").copy_to(out.join("kernels.ptx")).emit_llvm_ir(true).build();
    writeln!(log, "after").unwrap();
    assert!(built.unwrap().with_extension("ll").is_file());
}
"#;

const MAIN: &str = r#"
const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
fn main() { println!("{PTX}"); }
#[test]
fn has_the_kernel() { assert!(PTX.contains(".entry store")); }
"#;

#[test]
fn builds_under_run_clippy_and_test_and_only_when_needed() {
    let project = Project::empty();
    let rest = format!(
        "[workspace]\nmembers = [\"kernels\", \"value\"]\n[build-dependencies]\n{}{}",
        ours("warpkiln-build"),
        patch()
    );
    project.write("Cargo.toml", manifest("scripted", &rest));
    project.write("build.rs", BUILD_SCRIPT);
    project.write("src/main.rs", MAIN);
    let dependencies =
        format!("[dependencies]\nvalue = {{ path = \"../value\" }}\n{}", ours("warpkiln-std"));
    project.write("kernels/Cargo.toml", manifest("scripted-kernels", &dependencies));
    project.write("kernels/src/lib.rs", STORE_KERNEL.replace("1234567", "value::VALUE"));
    project.write("value/Cargo.toml", manifest("value", ""));
    project.write("value/src/lib.rs", "pub const VALUE: u32 = 1111111;");

    let cargo = |subcommand| cargo_in(&project, subcommand);
    let runs = || {
        let log = fs::read_to_string(project.path("runs.log")).unwrap_or_default();
        let _ = fs::remove_file(project.path("runs.log"));
        log
    };

    assert!(succeeds(&mut cargo("run")).contains("1111111"));
    assert_eq!(runs(), "before\nafter\n", "the script's own code runs once");

    project.write("src/main.rs", format!("{MAIN}// a host-only edit\n"));
    succeeds(&mut cargo("build"));
    assert_eq!(runs(), "");

    project.write("value/src/lib.rs", "pub const VALUE: u32 = 2222222;");
    assert!(succeeds(&mut cargo("run")).contains("2222222"));
    assert!(succeeds(&mut cargo("test")).contains("1 passed"));
    succeeds(cargo("clippy").args(["--", "--deny", "warnings"]));

    project.write(
        "value/src/lib.rs",
        "pub const VALUE: u32 = 3333330 + env!(\"DIGITS\").len() as u32;",
    );
    assert!(succeeds(cargo("run").env("DIGITS", "123")).contains("3333333"));
    assert!(succeeds(cargo("run").env("DIGITS", "1234")).contains("3333334"));
    project.write("value/src/lib.rs", "pub const VALUE: u32 = 2222222;");

    // With a toolkit named, or that release not installed, there is no other to change to.
    let oldest = PINS.cuda.oldest().to_string();
    if Toolkit::find(&Environment::current().with(settings::CUDA, &oldest)).is_ok() {
        let release = |said: String| said.contains(&format!("release {oldest}"));
        assert!(release(succeeds(cargo("run").env(settings::CUDA, &oldest))));
        assert!(!release(succeeds(&mut cargo("run"))));
    }

    let large = "#[cuda_std::kernel]
        pub fn large(out: &mut u32) { *out = core::hint::black_box([value::VALUE; 9000])[*out as usize] }";
    project.write("kernels/src/lib.rs", large);
    let said = succeeds(&mut cargo("build"));
    assert!(said.contains("warning: scripted@0.0.0: kernel `large` needs about"), "{said}");

    runs();
    project.write("value/src/lib.rs", "pub const VALUE: u32 = -1;");
    let failed = cargo("build").output().unwrap();
    assert!(String::from_utf8_lossy(&failed.stderr).contains("error[E0600]"));
    assert_eq!(runs(), "before\nafter\n", "a failure is a value that the script gets");
}
