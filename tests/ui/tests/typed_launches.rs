//! Launches that must not compile. `tests/runner/src/typed/` has those that run.

use test_support::{Project, cargo_in, manifest, ours, patch, succeeds};

const KERNELS: &str = r#"
use cuda_std::{DeviceData, prelude::*};
#[derive(Clone, Copy, DeviceData)]
pub struct Pair { pub first: u32, pub second: u32 }
#[kernel] pub fn scale(factor: f32, x: &[f32], out: Output<f32>) { for (i, out) in out { *out = factor * x[i] } }
#[kernel] pub fn read(pairs: &[Pair], out: &mut u32) { *out = pairs[0].first }
#[kernel] pub fn text(_: Option<&u8>) {}
#[kernel] pub fn count(_: &[u32], _: &[cuda_std::atomic::AtomicU32]) {}
#[kernel] pub unsafe fn raw(_: *mut f32) {}
#[kernel(instances(one<u8>))] pub fn generic<T>(_: T) {}
"#;

/// Each line, and what rustc says of it.
const REFUSED: [(&str, &str); 15] = [
    ("scale.launch(1, (2.0, &x))", "wrong number of arguments"),
    ("module.scale(2.0, &x)", "takes 3 arguments but 2 arguments were supplied"),
    ("module.scale(2.0, &x, &y)", "Buffer<f32>` cannot be passed"),
    ("module.raw(&mut y)", "call to unsafe function"),
    (
        "{ let mut host = device.pinned(1)?; let seen = host.read()?; device.copy(&x, &mut host) }",
        "cannot borrow `host` as mutable",
    ),
    (
        "scale.launch(1, (2u32, &x, &mut y))",
        "`u32` cannot be passed for a kernel parameter of the type `f32`",
    ),
    ("scale.launch(1, (2.0, &counts, &mut y))", "Buffer<u32>` cannot be passed"),
    ("scale.launch(1, (2.0, &[1f32][..], &mut y))", "`&[f32]` cannot be"),
    (
        "scale.launch(1, (2.0, &x, &y))",
        "Buffer<f32>` cannot be passed for a kernel parameter of the type `",
    ),
    ("module.kernel::<TextKernel>()?.launch(1, (Some(&1u8),))", "&u8"),
    ("module.kernel::<RawKernel>()?.launch(1, (&mut y,))", "is an `unsafe fn`"),
    ("module.kernel::<GenericKernel<u16>>().map(drop)", "GenericKernel<u16>` is not a kernel"),
    (
        "scale.launch(1, (2.0, &y, &mut y))",
        "cannot borrow `y` as mutable because it is also borrowed",
    ),
    (
        "module.kernel::<CountKernel>()?.launch(1, (&counts, &mut counts))",
        "cannot borrow `counts` as mutable",
    ),
    (
        "{ let part = x.view(..); drop(x); scale.launch(1, (2.0, part, &mut y)) }",
        "cannot move out of `x`",
    ),
];

fn function(name: &str, line: &str) -> String {
    format!(
        "#[allow(unused)] fn {name}() -> warpkiln::Result<()> {{ let device = warpkiln::Device::cpu(); \
         let module = device.load::<Kernels>()?; let scale = module.kernel::<ScaleKernel>()?; \
         let (x, mut y, mut counts) = (device.upload(&[1f32])?, device.upload(&[1f32])?, device.upload(&[1u32])?); {line} }}\n"
    )
}

#[test]
fn wrong_launches_and_layouts_do_not_build() {
    let project = Project::empty();
    let rest = format!(
        "[workspace]\n[dependencies]\n{}typed-kernels = {{ path = \"kernels\" }}\n[build-dependencies]\n{}{}",
        ours("warpkiln"),
        ours("warpkiln-build"),
        patch()
    );
    project.write("Cargo.toml", manifest("typed-host", &rest));
    project.write(
        "build.rs",
        "fn main() { cuda_builder::CudaBuilder::new(\"kernels\").embed().unwrap() }",
    );
    project.write(
        "kernels/Cargo.toml",
        manifest("typed-kernels", &format!("[dependencies]\n{}", ours("warpkiln-std"))),
    );
    project.write("kernels/src/lib.rs", KERNELS);
    let program = |functions: String| {
        project.write(
            "src/main.rs",
            format!("use typed_kernels::*; warpkiln::include_kernels!(Kernels);\n{functions}"),
        )
    };
    let refusal = || {
        let output = cargo_in(&project, "build").output().unwrap();
        assert!(!output.status.success());
        String::from_utf8_lossy(&output.stderr).into_owned()
    };

    let right =
        function("main", "module.kernel::<ReadKernel>()?; scale.launch(1, (2.0, &x, &mut y))");
    program(right.clone());
    succeeds(&mut cargo_in(&project, "run"));

    let wrong = REFUSED
        .iter()
        .enumerate()
        .map(|(index, (line, _))| function(&format!("wrong{index}"), line));
    program(wrong.chain([right.clone()]).collect());
    let said = refusal();
    for (index, (line, expected)) in REFUSED.into_iter().enumerate() {
        let place = format!("--> src/main.rs:{}:", index + 2);
        assert!(
            said.split("\nerror").any(|error| error.contains(&place) && error.contains(expected)),
            "`{line}` gave no `{expected}`:\n{said}"
        );
    }

    program(right);
    // The same size and alignment, with the fields the other way round.
    let swapped = "#[cfg(target_os = \"cuda\")] pub second: u32, pub first: u32, #[cfg(not(target_os = \"cuda\"))] pub second: u32";
    project
        .write("kernels/src/lib.rs", KERNELS.replace("pub first: u32, pub second: u32", swapped));
    let said = refusal();
    assert!(
        said.contains("laid out differently on the host and on the GPU")
            && said.contains("ReadKernel"),
        "{said}"
    );

    for (wrong, expected) in [
        ("#[cfg(target_os = \"cuda\")] let _: u8 = 1.0; *out", "mismatched types"),
        ("unsafe extern \"C\" { safe fn getpid() -> u32; } getpid(); *out", "getpid"),
    ] {
        project.write(
            "kernels/src/lib.rs",
            KERNELS.replace("*out = pairs", &format!("{wrong} = pairs")),
        );
        let said = refusal();
        assert!(
            said.contains(expected) && !said.contains("panicked") && !said.contains("custom build"),
            "{said}"
        );
    }

    project.write(
        "kernels/src/lib.rs",
        KERNELS.replace(
            "#[kernel] pub fn read",
            "#[cfg(not(target_os = \"cuda\"))] #[kernel] pub fn read",
        ),
    );
    assert!(refusal().contains("this kernel is not in the embedded module"));
}
