//! The host and the GPU are built from the same program: the same features, checks, kernels and inputs.

use std::{env, fs, path::PathBuf, process::Command};
use test_support::{Project, bare_kernel, cargo_in, fails_saying, manifest, ours, patch, succeeds};
use warpkiln_abi::{
    VERSION,
    kernel::ONE_POINTER,
    symbols::{KERNEL, UNVERSIONED_KERNEL},
};

const MAIN: &str = r#"
warpkiln::include_kernels!(Kernels);
fn main() {
    warpkiln::Device::cpu().load::<Kernels>().unwrap().kernel::<kernels::StoreKernel>().unwrap();
    println!("host {};\n{}", kernels::VALUE, <Kernels as warpkiln::Image>::PTX);
}
"#;

/// A host whose `kernels` store their `VALUE`. `host` follows the host's dependency on them.
struct Pair {
    project: Project,
    name: &'static str,
}

impl Pair {
    fn new(name: &'static str, rest_of_kernels: &str, value: &str) -> Self {
        let pair = Self { project: Project::empty(), name };
        let rest = format!(
            "[lib]\nname = \"kernels\"\n[dependencies]\n{}{rest_of_kernels}",
            ours("warpkiln-std")
        );
        pair.project.write("kernels/Cargo.toml", manifest(&format!("{name}-kernels"), &rest));
        pair.project.write("src/main.rs", MAIN);
        pair.value(value);
        pair.host("", "");
        pair.builder("");
        pair
    }

    fn value(&self, items: &str) {
        let kernel = "#[cuda_std::kernel] pub fn store(x: u32, out: &mut [u32; 2]) { debug_assert!(x != 7); *out = [VALUE, -(x as i32) as u32] }";
        self.project.write(
            "kernels/src/lib.rs",
            format!("#![no_std]\n#![allow(unexpected_cfgs)]\n{items}\n{kernel}"),
        );
    }

    fn host(&self, in_dependency: &str, after: &str) {
        let rest = format!(
            "[workspace]\n[build-dependencies]\n{}{}\
             [dependencies]\n{}{}-kernels = {{ path = \"kernels\"{in_dependency} }}\n{after}",
            ours("warpkiln-build"),
            patch(),
            ours("warpkiln"),
            self.name
        );
        self.project.write("Cargo.toml", manifest(self.name, &rest));
    }

    fn builder(&self, calls: &str) {
        self.project.write("build.rs", format!("fn main() {{ cuda_builder::CudaBuilder::new(\"kernels\"){calls}.embed().unwrap() }}"));
    }

    fn run(&self) -> Command {
        cargo_in(&self.project, "run")
    }
}

#[track_caller]
fn both_have(value: u32, command: &mut Command) -> String {
    let said = succeeds(command);
    assert!(
        said.contains(&format!("host {value};")) && said.contains(&format!(", {value}")),
        "{said}"
    );
    said
}

#[track_caller]
fn is_refused(command: &mut Command, parts: &[&str]) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        !output.status.success() && parts.iter().all(|part| said.contains(part)),
        "no {parts:?} in:\n{said}"
    );
}

#[test]
fn features_follow_the_host_or_are_named() {
    let features = "near = { path = \"../near\" }\n[features]\ndefault = [\"one\"]\none = []\nten = []\nstd = []\n";
    let value = "#[cfg(all(feature = \"std\", target_os = \"cuda\"))] compile_error!(\"not for a GPU\");
        pub const VALUE: u32 = 7770000 + cfg!(feature = \"one\") as u32 + 10 * cfg!(feature = \"ten\") as u32 + near::VALUE;";
    let pair = Pair::new("featured", features, value);
    let helper = "#![no_std] pub const VALUE: u32 = 100 * cfg!(feature = \"more\") as u32;";
    pair.project.write_crate(
        "near",
        "[features]\nmore = []\n[dependencies]\nfar = { path = \"../far\" }",
        &helper.replace("= 100", "= 10 * far::VALUE + 100"),
    );
    pair.project.write_crate("far", "[features]\nmore = []", helper);
    both_have(7770001, &mut pair.run());

    // cargo does not run the build script again for this, so it is the host's own build that notices.
    both_have(7770011, pair.run().arg("--features=featured-kernels/ten"));
    both_have(7770001, &mut pair.run());

    pair.host(
        ", default-features = false, features = [\"ten\"]",
        "near = { path = \"near\", features = [\"more\"] }",
    );
    both_have(7770110, &mut pair.run());
    pair.host("", "far = { path = \"far\", features = [\"more\"] }");
    both_have(7771001, &mut pair.run());

    pair.host(", features = [\"std\"]", "");
    is_refused(&mut pair.run(), &["not for a GPU", "featured-kernels/std", "features_may_differ"]);
    pair.builder(".features_may_differ(&[\"std\"])");
    both_have(7770001, &mut pair.run());
    pair.builder(".build_args(&[\"--no-default-features\"])");
    both_have(7770001, &mut pair.run());
    pair.builder(".features_may_differ(&[\"std\"]).build_args(&[\"--features=ten\"])");
    is_refused(&mut pair.run(), &["the feature `ten`", "the GPU but not on the host"]);
}

/// Only the host turns the feature on, through a package that the kernel crate does not name.
#[test]
fn a_published_crates_features_follow_the_host() {
    let pair = Pair::new("published", "", "");
    let kernels = "#[cuda_std::kernel] pub fn store(v: [f32; 3], out: &mut [f32; 3]) { *out = cuda_std::glam::Vec3::from(v).normalize().into() }
        pub const VALUE: u32 = 0;";
    pair.project.write("kernels/src/lib.rs", kernels);
    let assertion = b"is_finite()".map(|byte| byte.to_string()).join(", ");
    assert!(!succeeds(&mut pair.run()).contains(&assertion));
    pair.host(
        "",
        "glam = { version = \"0.30\", default-features = false, features = [\"glam-assert\"] }",
    );
    assert!(succeeds(&mut pair.run()).contains(&assertion));
}

#[test]
fn generic_kernels_need_no_list_of_instances() {
    let generic = "pub const VALUE: u32 = 7770000;
        #[cuda_std::kernel] pub fn apply<T: Copy>(f: impl Fn(T) -> T, out: cuda_std::Output<T>) { for (_, x) in out { *x = f(*x) } }";
    let pair = Pair::new("generic", "", generic);
    let launch = "use kernels::*;
        let device = warpkiln::Device::cpu();
        let mut values = device.upload(&[1u64]).unwrap();
        device.load::<Kernels>().unwrap().apply(|x| x + 8880000, &mut values).unwrap();
        assert_eq!(values.download().unwrap(), [8880001]);";
    pair.project
        .write("src/main.rs", MAIN.replace("fn main() {", &format!("fn main() {{ {launch}")));
    both_have(7770000, pair.run().env("WARPKILN_PTX_OUT", pair.project.path("out")));
    assert!(pair.project.read("out/generic.ptx").contains(", 8880000"));
}

#[test]
fn checks_follow_the_hosts_profile() {
    let pair = Pair::new("checked", "", "pub const VALUE: u32 = 7770000;");
    let checks = |command: &mut Command| {
        let said = both_have(7770000, command);
        let assertion = b"x != 7".map(|byte| byte.to_string()).join(", ");
        ["panic_const_neg_overflow", &assertion].map(|check| said.contains(check))
    };
    assert_eq!(checks(&mut pair.run()), [true, true]);
    pair.host("", "[profile.dev.package.checked-kernels]\noverflow-checks = false");
    assert_eq!(checks(&mut pair.run()), [false, true]);
    pair.host(
        "",
        "[profile.dev.package.checked-kernels]\noverflow-checks = false\ndebug-assertions = false",
    );
    assert_eq!(checks(&mut pair.run()), [false, false]);
    pair.host("", "");
    pair.builder(".release(true)");
    assert_eq!(checks(&mut pair.run()), [false, false]);
    // The host's dev profile is as it was, so only the build script can have noticed.
    assert_eq!(
        checks(pair.run().env("CARGO_PROFILE_RELEASE_OVERFLOW_CHECKS", "true")),
        [true, false]
    );
}

#[test]
fn the_module_is_never_stale_and_an_idle_build_does_nothing() {
    let value = "include!(concat!(env!(\"OUT_DIR\"), \"/value.rs\"));
        #[cfg(extra)] #[cuda_std::kernel] pub fn extra_kernel() {}";
    let pair = Pair::new("watched", "", value);
    let script = |conditions: &str| {
        let body = "let read = std::fs::read_to_string(\"value.txt\").unwrap();
            let value = std::env::var(\"WATCHED_VALUE\").unwrap_or(read);
            std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/value.rs\", format!(\"pub const VALUE: u32 = {value};\")).unwrap();";
        pair.project
            .write("kernels/build.rs", format!("fn main() {{ print!({conditions:?}); {body} }}"));
    };
    let assert_idle = || {
        let said = succeeds(pair.run().arg("--verbose"));
        assert!(!said.contains("Compiling"), "{said}");
    };
    script("");
    // cargo itself builds twice when a script stops naming its inputs, as an earlier run's last one did.
    succeeds(cargo_in(&pair.project, "clean").arg("--package=watched-kernels"));
    pair.project.write("kernels/value.txt", "7771111");
    both_have(7771111, &mut pair.run());
    assert_idle();
    pair.project.write("kernels/value.txt", "7772222");
    both_have(7772222, &mut pair.run());
    assert_idle();

    let has_extra = || succeeds(&mut pair.run()).contains("extra_kernel");
    for folder in [".cargo", "kernels/.cargo"] {
        pair.project.write(
            &format!("{folder}/config.toml"),
            "target.nvptx64-nvidia-cuda.rustflags = [\"--cfg=extra\"]",
        );
        assert!(has_extra());
        assert_idle();
        fs::remove_dir_all(pair.project.path(folder)).unwrap();
        assert!(!has_extra());
    }

    script("cargo::rerun-if-env-changed=WATCHED_VALUE\ncargo:rerun-if-changed=value.txt\n");
    both_have(7772222, &mut pair.run());
    both_have(7773333, pair.run().env("WATCHED_VALUE", "7773333"));
    both_have(7772222, &mut pair.run());
    pair.project.write("kernels/value.txt", "7774444");
    both_have(7774444, &mut pair.run());
    assert_idle();
}

#[test]
fn a_namesake_from_another_crate_is_not_the_kernel() {
    let pair = Pair::new("namesake", "", "pub const VALUE: u32 = 7770000;");
    let other = "#![no_std] #[cuda_std::kernel] pub fn store(_: u32, _: &mut [u32; 2]) {}";
    pair.project.write_crate("other", &format!("[dependencies]\n{}", ours("warpkiln-std")), other);
    pair.host("", "other = { path = \"other\" }");
    pair.project.write("src/main.rs", MAIN.replace("kernels::StoreKernel", "other::StoreKernel"));
    is_refused(
        &mut pair.run(),
        &["this kernel is not in the embedded module: other@0.0.0/other::store"],
    );

    pair.project.write("src/main.rs", MAIN);
    let both = "#![no_std] pub const VALUE: u32 = 1;
        #[cfg(target_os = \"cuda\")] #[cuda_std::kernel] pub unsafe fn store() {}
        #[cfg(not(target_os = \"cuda\"))] #[cuda_std::kernel] pub fn store() {}";
    pair.project.write("kernels/src/lib.rs", both);
    is_refused(&mut pair.run(), &["only one side calls it `unsafe`"]);

    pair.value("pub const VALUE: u32 = 1; #[cuda_std::kernel] pub fn keep(_: cuda_std::GridConstant<'static, u32>) {}");
    is_refused(&mut pair.run(), &["a `GridConstant` ends with its launch"]);
    pair.value("pub const VALUE: u32 = 1; type Kept = cuda_std::GridConstant<'static, u32>; #[cuda_std::kernel] pub fn keep(_: Kept) {}");
    is_refused(&mut pair.run(), &["borrow lasts for `'static`"]);
}

#[test]
fn a_device_library_of_another_version_is_refused() {
    let project = Project::empty();
    project.write("Cargo.toml", manifest("other-version", "[workspace]"));
    let (source, own) = (bare_kernel("*out = 5"), format!("the back end has version {VERSION}"));
    let newer = format!("{:?}", [&[VERSION + 1], &ONE_POINTER[1..]].concat());
    project.write("src/lib.rs", source.replace(&format!("{ONE_POINTER:?}"), &newer));
    fails_saying(&mut project.build(), &[&format!("cuda_std has version {}", VERSION + 1), &own]);
    project.write("src/lib.rs", source.replace(KERNEL, UNVERSIONED_KERNEL));
    fails_saying(&mut project.build(), &["cuda_std has version 0", &own]);
}

/// It becomes the default in cargo 1.100.
#[test]
#[ignore = "slow; `cargo xtask test --all` runs it"]
fn nothing_is_stale_in_cargos_new_layout() {
    let value = "const fn last(text: &str) -> u32 { text.as_bytes()[text.len() - 1] as u32 - 48 }
        pub const VALUE: u32 = 6660000 + 10 * last(env!(\"READ_BY_RUSTC\")) + last(env!(\"PASSED_ON\"));";
    let pair = Pair::new("new-layout", "", value);
    let script = r#"println!("cargo::rerun-if-env-changed=READ_BY_SCRIPT");
        println!("cargo::rustc-env=PASSED_ON={}", std::env::var("READ_BY_SCRIPT").unwrap());"#;
    pair.project.write("kernels/build.rs", format!("fn main() {{ {script} }}"));
    let target = test_support::target_folder().join("new-layout");
    let run = |[for_rustc, for_script]: [&str; 2]| {
        let mut cargo = pair.run();
        cargo
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true")
            .env("CARGO_TARGET_DIR", &target);
        cargo.env("READ_BY_RUSTC", for_rustc).env("READ_BY_SCRIPT", for_script);
        cargo
    };
    both_have(6660011, &mut run(["1", "1"]));
    both_have(6660021, &mut run(["2", "1"]));
    both_have(6660023, &mut run(["2", "3"]));
    assert!(!both_have(6660023, &mut run(["2", "3"])).contains("Compiling"));
    // The layout is the new one on both sides, and all build scripts share the device build.
    assert!(target.join("warpkiln/nvptx64-nvidia-cuda/debug/build/new-layout-kernels").is_dir());
    assert!(target.join("debug/build/new-layout").is_dir());
}

#[test]
#[ignore = "it needs an untested Rust; `cargo xtask test --all` runs it"]
fn an_untested_rust_compiles_the_host_and_the_pinned_one_the_kernels() {
    let programs = PathBuf::from(
        env::var_os("WARPKILN_TEST_UNTESTED_RUST").expect("the folder with its rustc"),
    );
    let with_it = |mut command: Command| {
        command.env("RUSTC", programs.join("rustc")).env("CARGO", programs.join("cargo"));
        command.env("CARGO_TARGET_DIR", test_support::target_folder().join("untested-rust"));
        command
    };
    let said = succeeds(with_it(test_support::warpkiln()).arg("setup"));
    assert!(
        said.contains("Ready: Rust 1.95.0")
            && said.contains("That Rust compiles only your kernels"),
        "{said}"
    );

    let shared = "pub const VALUE: u32 = 5551111;
        #[derive(Clone, Copy, cuda_std::DeviceData)] pub enum Shape { Dot, Ring(f32, Option<bool>) }
        #[derive(Clone, Copy, cuda_std::DeviceData)] pub struct Pen { pub width: u8, #[cfg(WHERE)] pub tip: u32, pub shape: Shape }
        #[cuda_std::kernel] pub fn draw(_pen: Pen) {}";
    let pair = Pair::new("two-compilers", "", &shared.replace("WHERE", "all()"));
    pair.project.write("src/main.rs", MAIN.replace("StoreKernel", "DrawKernel"));
    let run = || {
        let mut cargo = with_it(Command::new(programs.join("cargo")));
        cargo
            .args(["run", "--offline", "--ignore-rust-version"])
            .current_dir(pair.project.path(""));
        cargo
    };
    both_have(5551111, &mut run());
    pair.value(&shared.replace("WHERE", "target_os = \"cuda\""));
    is_refused(&mut run(), &["laid out differently on the host and on the GPU"]);
}
