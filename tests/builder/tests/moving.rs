//! Projects that were written for Rust-CUDA, with only their dependency lines changed.

use serde_json::Value;
use std::{fs, process::Command};
use test_support::{Project, cargo_in, fails_saying, manifest, ours, patch, repository, succeeds};
use warpkiln_toolkit::pins::PINS;

fn renamed(old: &str, package: &str) -> String {
    format!(
        "{old} = {{ package = \"{package}\", path = {:?} }}\n",
        repository().join("crates").join(package)
    )
}

fn online(mut command: Command) -> Command {
    command.env_remove("CARGO_NET_OFFLINE");
    command
}

#[test]
#[ignore = "it downloads; `cargo xtask test --all` runs it"]
fn a_projects_own_glam_is_the_one_that_cuda_std_uses() {
    let source = "use cuda_std::*;
        #[derive(Clone, Copy)] #[repr(C)] pub struct Body { pub mass: f32, pub at: ::glam::Vec2 }
        #[kernel] pub unsafe fn first(body: Body, out: *mut ::glam::UVec2) { unsafe { *out = thread::index_2d() * body.at.x as u32 } }";
    for (name, version) in [("oldest-glam", "0.22"), ("newer-glam", "0.33")] {
        let glam = format!(
            "glam = {{ version = \"{version}\", default-features = false, features = [\"libm\"] }}\n"
        );
        let project = Project::kernels(name, &glam, source);
        succeeds(&mut online(project.build()));
        assert!(
            project.read("out.ptx").contains(".param .align 8 .b8 first_param_0[16]"),
            "{version}"
        );
        succeeds(project.build().args(["--", "--locked"]));
    }
}

#[test]
#[ignore = "it downloads; `cargo xtask test --all` runs it"]
fn one_patch_line_serves_a_published_crate_that_depends_on_cuda_std() {
    let source = "use cuda_std::*;
        use gpu_rand::{DefaultRand, GpuRand};
        #[kernel] pub unsafe fn draw(state: *mut DefaultRand, out: *mut f32) {
            let at: vek::Vec2<u32> = thread::index_2d();
            unsafe { *out.add(at.x as usize) = (*state).uniform_f32() + (*state).normal_f32() + *shared_array![f32; 4] }
        }";
    let project = Project::empty();
    let rest = "[workspace]\n[dependencies]\ncuda_std = \"0.2\"\ngpu_rand = \"0.1.3\"\n";
    project.write("src/lib.rs", source);
    project.write("Cargo.toml", manifest("published", rest));
    fails_saying(
        &mut online(project.build()),
        &["that is the published `cuda_std`", "[patch.crates-io]"],
    );

    project.write(
        "Cargo.toml",
        manifest("published", &format!("{rest}[patch.crates-io]\n{}", ours("cuda_std"))),
    );
    succeeds(&mut online(project.build()));
    assert!(project.read("out.ptx").contains(".entry draw("));

    // A crate on today's interface can use it too.
    let source = "use gpu_rand::GpuRand;
        #[cuda_std::kernel] pub fn draw(state: &mut gpu_rand::DefaultRand, out: &mut cuda_std::glam::UVec2) {
            *out = cuda_std::thread::index_2d() * state.normal_f32() as u32
        }";
    let rest = format!("gpu_rand = \"0.1.3\"\n[patch.crates-io]\n{}", ours("cuda_std"));
    succeeds(&mut online(Project::kernels("mixed", &rest, source).build()));
}

/// Only resolver 3 chooses versions by the Rust that they need.
#[test]
#[ignore = "it downloads; `cargo xtask test --all` runs it"]
fn our_crates_build_with_no_lock_file_under_every_resolver() {
    for resolver in ["1", "2", "3"] {
        let project = Project::empty();
        fs::remove_file(project.path("Cargo.lock")).unwrap();
        let rest = format!(
            "[workspace]\nresolver = \"{resolver}\"\nmembers = [\"kernels\"]\n[dependencies]\ncust = \"0.3.2\"\n{}\
             [build-dependencies]\n{}{}",
            ours("warpkiln"),
            renamed("cuda_builder", "warpkiln-build"),
            patch()
        );
        project.write("Cargo.toml", manifest("moved", &rest).replace("2024", "2021"));
        project.write_crate(
            "kernels",
            &format!("[dependencies]\n{}", renamed("cuda_std", "warpkiln-std")),
            "#[cuda_std::kernel] pub fn widen(x: &cuda_std::f16, out: &mut f32) { *out = x.to_f32() }",
        );
        let build = "let out = std::env::var(\"OUT_DIR\").unwrap() + \"/k.ptx\"; cuda_builder::CudaBuilder::new(\"kernels\").copy_to(out).build().unwrap();";
        project.write("build.rs", format!("fn main() {{ {build} }}"));
        project.write("src/main.rs", "use warpkiln as _; fn main() { println!(\"{}\", include_str!(concat!(env!(\"OUT_DIR\"), \"/k.ptx\"))) }");

        let host = format!("--filter-platform={}-unknown-linux-gnu", std::env::consts::ARCH);
        let listed = online(cargo_in(&project, "metadata"))
            .args(["--format-version=1", &host])
            .output()
            .unwrap();
        let listed: Value = serde_json::from_slice(&listed.stdout).unwrap();
        let minor = |release: &str| release.split('.').nth(1).unwrap().parse::<u32>().unwrap();
        for package in listed["packages"].as_array().unwrap() {
            let needs = package["rust_version"].as_str().map_or(0, minor);
            assert!(needs <= minor(&PINS.rust.stable), "{} needs Rust 1.{needs}", package["id"]);
        }
        // Each resolver unifies features in its own way, so the host's build would be a new one every time.
        match resolver {
            "2" => {
                assert!(succeeds(&mut online(cargo_in(&project, "run"))).contains("cvt.f32.f16"))
            }
            _ => {
                _ = succeeds(
                    online(project.build()).args(["--manifest-path", "kernels/Cargo.toml"]),
                )
            }
        }
    }
}
