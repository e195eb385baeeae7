//! Programs with their kernels beside their host code: what is refused, what is rebuilt, and what they can depend on.

use std::process::Command;
use test_support::{Project, cargo_in, manifest, succeeds, target_folder};
use warpkiln_toolkit::store;

/// `body` starts on line 5, and has `device` and `xs`.
fn write_main(project: &Project, items: &str, body: &str) {
    let source = format!(
        "#![allow(unused)] #![forbid(unsafe_code)]\nuse warpkiln::prelude::*; warpkiln::compile_kernels!(); {}\n\
         fn main() -> warpkiln::Result<()> {{ let device = Device::auto()?;\nlet xs = device.upload(&[1u32, 2, 3])?;\n{body}\nOk(()) }}",
        items.replace('\n', " ")
    );
    project.write("src/main.rs", source);
}

/// It leaves the PTX in `out/`.
fn cargo(project: &Project, subcommand: &str) -> Command {
    let mut cargo = cargo_in(project, subcommand);
    cargo.env("WARPKILN_PTX_OUT", project.path("out"));
    cargo
}

/// Each of `faults` is a message, and the line of main.rs that follows it.
#[track_caller]
fn is_refused(command: &mut Command, faults: &[(&str, u32)]) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(!output.status.success(), "{said}");
    for (message, line) in faults {
        let place = said
            .split_once(message)
            .and_then(|(_, rest)| rest.split_once("src/main.rs:"))
            .map(|(_, rest)| rest);
        assert!(
            place.is_some_and(|place| place.starts_with(&format!("{line}:"))),
            "no `{message}` at line {line} in:\n{said}"
        );
    }
    said
}

#[test]
fn what_cannot_be_right_on_the_gpu_is_refused_at_its_line() {
    let project = Project::program("refused", "");
    let items = r#"#[derive(Clone, Copy)] struct Odd { a: u32, #[cfg(not(target_os = "cuda"))] b: u32 }
        fn odd() -> Odd { Odd { a: 1, #[cfg(not(target_os = "cuda"))] b: 2 } }
        #[kernel] fn apply(f: impl Fn(u32) -> u32, out: Output<u32>) { for (_, x) in out { *x = f(*x) } }"#;
    let body = "let (list, text, count, shape) = (vec![1u32], \"abc\", core::sync::atomic::AtomicU32::new(0), [odd()]);
        let (maybe, pointer, owned) = (Some(&xs), u32::swap_bytes as fn(u32) -> u32, device.upload(&[1u32])?);
        xs.map(|x| {
            x + list[0] })?;
        xs.map(move |x| x + text.len() as u32)?;
        xs.map(|x| count.fetch_add(x, Relaxed))?;
        xs.map(move |x| x + shape[0].a)?;
        xs.map(move |x| maybe.map_or(x, |xs| xs[0]))?;
        xs.map(move |x| pointer(x))?;
        device.apply(move |x| x + owned[0], &mut device.zeroed(1)?)?;";
    write_main(&project, items, body);
    let faults = [
        ("captures `list`, which points into the host's memory", 8),
        ("captures `text`, which points into the host's memory", 9),
        ("captures `count`, which can be changed through a shared reference", 10),
        (
            "captures `shape`, which is laid out differently on the host and on the GPU, in `Odd`",
            11,
        ),
        ("captures `maybe`, which has a reference or a buffer inside an enum", 12),
        ("captures `pointer`, which holds the address of a function", 13),
        ("captures `owned`, which is a buffer that every thread would drop", 14),
    ];
    is_refused(&mut cargo(&project, "build"), &faults);
    // An editor's checks do not wait for the GPU's build.
    succeeds(&mut cargo(&project, "check"));

    let items =
        "static SEEN: core::sync::atomic::AtomicU32 = core::sync::atomic::AtomicU32::new(0);
        static UNUSED: core::sync::atomic::AtomicU32 = core::sync::atomic::AtomicU32::new(0);
        fn stamp() -> u32 { std::time::Instant::now().elapsed().subsec_nanos() }";
    let body = "xs.map(|x| x + SEEN.load(Relaxed))?;
        xs.map(|x| x + stamp())?;
        xs.map(|x| x + std::fs::read(\"a\").is_ok() as u32)?;
        xs.map(|x| x + std::thread::spawn(|| 1).join().unwrap_or(0))?;
        xs.map(|x| if false { UNUSED.load(Relaxed) + std::process::id() } else { x })?;
        SEEN.store(std::process::id(), Relaxed);";
    write_main(&project, items, body);
    let faults = [
        (
            "the static `refused::SEEN` can change, and the host and the GPU would each have a copy",
            5,
        ),
        ("`now` in `std::time` needs an operating system", 2),
        ("`read` in `std::fs` needs an operating system", 7),
        ("`spawn` in `std::thread` needs an operating system", 8),
    ];
    let said = is_refused(&mut cargo(&project, "build"), &faults);
    assert!(
        said.contains("in `stamp` at ")
            && !said.contains("UNUSED")
            && !said.contains("std::process"),
        "{said}"
    );

    // rustc's own errors come once, and alone.
    write_main(&project, "", "xs.map(|x| x + \"1\")?;");
    let said = is_refused(&mut cargo(&project, "build"), &[("cannot add `&str` to `u32`", 5)]);
    assert!(!said.contains("for the GPU"), "{said}");
    write_main(
        &project,
        "fn only_here() { let _ = std::arch::is_x86_feature_detected!(\"avx\"); }",
        "xs.map(|x| x)?;",
    );
    if cfg!(target_arch = "x86_64") {
        assert!(
            is_refused(&mut cargo(&project, "build"), &[])
                .contains("put `#[cfg(not(target_os = \"cuda\"))]` on code")
        );
    }
    project.write("src/main.rs", "warpkiln::compile_kernels!(fma = true); fn main() {}");
    is_refused(&mut cargo(&project, "build"), &[("there is no option `fma`", 1)]);
}

#[test]
fn only_what_kernels_reach_runs_the_back_end_and_the_bytes_are_the_same_anywhere() {
    let write = |project: &Project, on_host: &str, added: u32| {
        let body = format!(
            "{on_host}\nprintln!(\"{{:?}}\", xs.map(|x| x.wrapping_add({added}) ^ part::value())?.download()?);"
        );
        write_main(project, "", &body);
    };
    let with_part = |value: u32| {
        let project = Project::program("edited", "edited-part = { path = \"part\" }");
        project.write("part/Cargo.toml", manifest("edited-part", "[lib]\nname = \"part\""));
        project.write(
            "part/src/lib.rs",
            "#[cfg_attr(target_os = \"cuda\", path = \"gpu.rs\")] mod side; pub use side::value;",
        );
        for side in ["side", "gpu"] {
            project.write(
                &format!("part/src/{side}.rs"),
                format!("pub fn value() -> u32 {{ {value} }}"),
            );
        }
        write(&project, "", 5550000);
        project
    };
    let project = with_part(0);
    let run =
        |project: &Project| (succeeds(&mut cargo(project, "run")), project.read("out/edited.ptx"));
    let printed = || {
        let folders = store::entries_named(&target_folder().join("warpkiln/programs"), "edited-");
        folders
            .iter()
            .filter_map(|folder| store::identity(&folder.join("module.ll")))
            .map(|(_, time)| time)
            .max()
    };
    let ((said, ptx), first) = (run(&project), printed());
    assert!(
        said.contains("[5550001, 5550002, 5550003]") && ptx.contains("5550000") && first.is_some(),
        "{said}"
    );
    assert!(!run(&project).0.contains("Compiling"));

    write(
        &project,
        "let names = [\"a\", \"b\"].map(|name| name.len());\nprintln!(\"new {names:?}\");",
        5550000,
    );
    assert!(run(&project).0.contains("new [1, 1]"));
    assert_eq!(printed(), first);
    write(&project, "", 6660000);
    assert!(run(&project).1.contains("6660000"));
    project.write("part/src/gpu.rs", "pub fn value() -> u32 { 7770000 }");
    assert!(run(&project).1.contains("7770000"));
    succeeds(cargo(&project, "build").env("WARPKILN_ARCH", "sm_86"));
    assert!(project.read("out/edited.ptx").contains(".target sm_86"));

    assert_eq!(run(&with_part(0)).1, ptx);

    // The CPU executor needs symbols only for the user's own statics, and a panic's are not those.
    write_main(&project, "", "xs.map(|x| { assert!(x > 0, \"{}\", x as i32 - 5); x })?;");
    succeeds(cargo(&project, "run").arg("--config=profile.dev.package.edited.strip=true"));
}

#[test]
fn each_target_of_a_package_has_its_own_kernels_with_its_features() {
    let project = Project::program("targets", "[features]\nlarge = []");
    let launch = |name: &str, number: u32| {
        format!(
            "use warpkiln::prelude::*; warpkiln::compile_kernels!(arch = \"sm_80\", cubins = [\"sm_86\"],);\n{name} {{
                let add = |x: u32| x.wrapping_add({number} + cfg!(feature = \"large\") as u32 + env!(\"FROM_SCRIPT\").len() as u32);
                let xs = Device::auto().unwrap().upload(&[0]).unwrap();
                assert_eq!(xs.map(add).unwrap().download().unwrap(), [add(0)]); }}"
        )
    };
    project.write("build.rs", "fn main() { println!(\"cargo::rustc-env=FROM_SCRIPT=ab\") }");
    project.write("src/lib.rs", launch("pub fn run()", 1110000) + "#[test] fn unit() { run() }");
    project.write("src/main.rs", "fn main() { targets::run() }");
    project.write("examples/shown.rs", launch("fn main()", 2220000));
    project.write("tests/outer.rs", launch("#[test] fn outer()", 3330000));
    succeeds(cargo(&project, "test").arg("--features=large"));
    succeeds(cargo(&project, "run").args(["--features=large", "--example=shown"]));
    succeeds(cargo(&project, "run").arg("--features=large"));
    for (file, number) in [
        ("targets.lib", 1110003),
        ("targets.test", 1110003),
        ("shown", 2220003),
        ("outer.test", 3330003),
    ] {
        let ptx = project.read(&format!("out/{file}.ptx"));
        assert!(ptx.contains(&number.to_string()) && ptx.contains(".target sm_80"), "{file}");
    }
    succeeds(cargo(&project, "doc").arg("--no-deps"));
}

#[test]
fn a_dependency_for_the_host_alone_is_named_with_its_cure() {
    let project = Project::program("picky", "native = { path = \"native\" }");
    project.write_crate(
        "native",
        "",
        "#[cfg(target_arch = \"nvptx64\")] compile_error!(\"unknown machine\"); pub fn f() {}",
    );
    write_main(&project, "", "native::f(); xs.map(|x| x)?;");
    let said = is_refused(&mut cargo(&project, "build"), &[]);
    let table = "[target.'cfg(not(target_os = \"cuda\"))'.dependencies]";
    assert!(
        said.contains("`native` v0.0.0 cannot be compiled for the GPU") && said.contains(table),
        "{said}"
    );

    project.write(
        "Cargo.toml",
        project.read("Cargo.toml").replace("native =", &format!("{table}\nnative =")),
    );
    write_main(&project, "", "#[cfg(not(target_os = \"cuda\"))] native::f(); xs.map(|x| x)?;");
    succeeds(&mut cargo(&project, "run"));
}

#[test]
#[ignore = "it downloads crates; `cargo xtask test --all` runs it"]
fn it_works_beside_the_crates_of_real_programs() {
    let project = Project::program("real", include_str!("one-crate/dependencies.toml"));
    project.write("src/main.rs", include_str!("one-crate/real.rs"));
    let said =
        succeeds(cargo(&project, "run").env_remove("CARGO_NET_OFFLINE").args(["--", "--gain=3"]));
    assert!(said.contains("brightened 16 pixels"), "{said}");
}

#[test]
#[ignore = "it needs a Rust that Warpkiln is not tested with; `cargo xtask test --all` runs it"]
fn another_rust_compiles_the_host() {
    let bin = std::path::PathBuf::from(
        std::env::var_os("WARPKILN_TEST_UNTESTED_RUST").expect("the folder with its rustc"),
    );
    let project = Project::program("other-host", "");
    let items =
        "#[derive(Clone, Copy)] struct Step { by: u8, range: (u16, u64), limit: Option<u32> }";
    let body = "let (step, span) = (Step { by: 2, range: (1, 9), limit: Some(5) }, 1..3u32);
        let ys = xs.map(|x| (x * u32::from(step.by) + span.end).min(step.limit.unwrap_or(step.range.1 as u32) + 3))?;
        println!(\"{:?}\", ys.map(u32::count_ones)?.download()?);";
    write_main(&project, items, body);
    let mut cargo = Command::new(bin.join("cargo"));
    cargo
        .args(["run", "--ignore-rust-version"])
        .current_dir(project.path(""))
        .env("RUSTC", bin.join("rustc"));
    cargo.env("CARGO_TARGET_DIR", target_folder().join("untested-rust")).env_remove("CARGO");
    assert!(succeeds(&mut cargo).contains("[2, 3, 1]"));
}
