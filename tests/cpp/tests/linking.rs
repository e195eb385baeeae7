//! Kernels that call C++, and Rust that C++ calls, as far as their machine code.

use std::process::Command;
use test_support::{Project, cargo_in, fails_saying, succeeds, toolkit};
use warpkiln_ptx::Ptx;
use warpkiln_toolkit::{CppTools, Environment};

const SCALE: &str = "extern \"C\" __device__ float scale(float x, int n) { return x * n; }\n";

/// A kernel `run` whose body has `xs`, `i` and `x`, on line 5.
fn calling(name: &str, declarations: &str, value: &str, cpp: &str) -> Project {
    let source = format!(
        "#![allow(unused_unsafe)] use cuda_std::prelude::*;\n#[cuda_std::gpu_only] unsafe extern \"C\" {{ {declarations} }}\n\
         #[derive(Clone, Copy)] #[repr(C)] pub struct Pair(f32, f32);\n\
         #[kernel] pub fn run(xs: &[f32], out: Output<f32>) {{ for (i, out) in out {{ let x = xs[i];\n*out = unsafe {{ {value} }};\n}} }}\n"
    );
    let project = Project::kernels(name, "", &source);
    project.write("a.cu", cpp);
    project
}

fn linked(project: &Project, arguments: &[&str]) -> String {
    succeeds(project.build().args(["--link", "a.cu", "--cubin", "out.cubin"]).args(arguments));
    project.read("out.ptx")
}

fn kernel(ptx: &str) -> String {
    Ptx::parse(ptx).functions.iter().find(|function| function.name == "run").unwrap().to_string()
}

fn nvcc(project: &Project) -> Command {
    let tools = CppTools::find(&Environment::current(), &toolkit())
        .unwrap_or_else(|error| panic!("{error}"));
    let mut nvcc = Command::new(tools.nvcc);
    nvcc.current_dir(project.path("")).args(["--ltoir", "-rdc=true"]);
    nvcc
}

#[test]
fn a_call_is_inlined_and_the_rules_for_rust_hold() {
    let cpp = format!(
        "{SCALE}extern \"C\" __device__ bool below(bool on, short a, int b) {{ return on && -b > a; }}"
    );
    let declarations =
        "fn scale(x: f32, n: i32) -> f32; safe fn below(on: bool, a: i16, b: i32) -> bool;";
    let value = "scale(x, 3) + x * x + f32::from(below(x > 0.0, i as i16, x as i32))";
    let project = calling("inlined", declarations, value, &cpp);
    for arch in ["sm_75", "sm_100"] {
        let ptx = linked(&project, &["--arch", arch]);
        assert!(!ptx.contains(" scale") && !ptx.contains(" below"), "{ptx}");
        // No fused floats, a repaired negation, and a panic's message.
        assert!(
            !ptx.contains("fma.") && !ptx.contains("\tneg.s32") && kernel(&ptx).contains("not.b32"),
            "{ptx}"
        );
        assert!(ptx.contains("__warpkiln_panic_record") && ptx.contains("__assertfail"), "{ptx}");
    }
    assert!(linked(&project, &["--fma"]).contains("fma.rn.f32"));
    assert!(linked(&project, &["--line-info"]).contains("a.cu\""));
    assert!(linked(&project, &["--debug"]).contains(".target sm_75, debug"));
}

#[test]
fn compiled_inputs_link_and_cannot_change_the_floats() {
    let project =
        calling("compiled", "fn scale(x: f32, n: i32) -> f32;", "scale(x, 3) / x + x * x", SCALE);
    let compile = |arch: &str| {
        let code = format!("--generate-code=arch=compute_{arch},code=lto_{arch}");
        succeeds(nvcc(&project).args([&code, "--use_fast_math", "a.cu", "-o", "a.ltoir"]));
    };
    compile("75");
    succeeds(project.build().args(["--link", "a.ltoir"]));
    let code = kernel(&project.read("out.ptx"));
    assert!(
        code.contains("div.rn.f32") && !code.contains("fma.") && !code.contains(".ftz"),
        "{code}"
    );

    compile("90");
    fails_saying(
        project.build().args(["--link", "a.ltoir"]),
        &["cannot link a.ltoir", "code=lto_75"],
    );
    project.write("junk.fatbin", "junk".repeat(100));
    fails_saying(project.build().args(["--link", "junk.fatbin"]), &["cannot link junk.fatbin"]);
    fails_saying(
        project.build().args(["--link", "gone.cu"]),
        &["there is no file to link", "gone.cu"],
    );
}

#[test]
fn what_differs_between_the_sides_is_named_with_both() {
    let cpp = format!(
        "{SCALE}extern \"C\" __device__ float first(float2 pair) {{ return pair.x; }}\n\
         extern \"C\" __device__ int bits(float x) {{ return __float_as_int(x); }}\n__device__ float mangled() {{ return 1; }}"
    );
    let project = |declarations, value| calling("differing", declarations, value, &cpp);
    let cases = [
        (
            "fn scale(x: i32, n: i32) -> f32;",
            "scale(x as i32, 3)",
            "Rust: (32-bit integer, 32-bit integer) -> 32-bit float",
        ),
        (
            "fn scale(x: f32) -> f32;",
            "scale(x)",
            "C++:  (32-bit float, 32-bit integer) -> 32-bit float",
        ),
        ("fn scale(x: f32, n: i64) -> f32;", "scale(x, 3)", "64-bit integer or pointer"),
        (
            "fn scale(x: f32, n: i32) -> u32;",
            "scale(x, 3) as f32",
            "`scale` has one signature in Rust and another in a.cu",
        ),
        ("fn first(pair: Pair) -> f32;", "first(Pair(x, x))", "struct of 8 bytes aligned to 8"),
        (
            "fn mangled() -> f32;",
            "mangled() + x",
            "`mangled` is declared in Rust, and is not defined in a.cu",
        ),
    ];
    for (declarations, value, message) in cases {
        fails_saying(
            project(declarations, value).build().args(["--link", "a.cu"]),
            &[message, "src/lib.rs:5:"],
        );
    }
    // It only moves the bits of its float, and optimised code would load that as an integer.
    linked(&project("fn bits(x: f32) -> i32;", "bits(x) as f32"), &[]);
}

#[test]
fn cpp_can_call_back_and_the_stack_is_guarded() {
    let cpp = "extern \"C\" __device__ float twice(float);\nextern \"C\" __device__ float outer(float x) { return twice(x); }";
    let project = calling("back", "fn outer(x: f32) -> f32;", "outer(x)", cpp);
    let own = project.read("src/lib.rs");
    let build = |signature: &str| {
        let function = format!(
            "#[cuda_std::externally_visible] #[unsafe(no_mangle)] pub extern \"C\" fn {signature} {{ x + x }}"
        );
        project.write("src/lib.rs", own.clone() + &function);
        let mut build = project.build();
        build.args(["--link", "a.cu"]);
        build
    };
    fails_saying(&mut build("other(x: f32) -> f32"), &["the C++ in a.cu calls `twice`"]);
    fails_saying(
        &mut build("twice(x: f64) -> f64"),
        &["`twice` has one signature", "64-bit float"],
    );
    succeeds(&mut build("twice(x: f32) -> f32"));
    linked(&project, &["--debug"]);

    let stack_is_guarded = |cpp: &str| {
        project.write("a.cu", cpp);
        linked(&project, &[]).contains("%frame")
    };
    assert!(!stack_is_guarded("extern \"C\" __device__ float outer(float x) { return x; }"));
    assert!(stack_is_guarded(
        "extern \"C\" __device__ float outer(float x) { return x < 2 ? x : outer(x - 1) * outer(x - 2); }"
    ));
}

#[test]
fn a_source_of_any_name_gives_the_same_bytes_in_any_folder() {
    let cpp = "static __device__ int calls;\nextern \"C\" __device__ float scale(float x, int n) { return x * calls++ * N; }";
    let build = || {
        let (project, name) = (
            calling("anywhere", "fn scale(x: f32, n: i32) -> f32;", "scale(x, 3)", ""),
            "c pp/é $(touch ran)`touch ran`.cu",
        );
        project.write(name, format!("\u{feff}{}", cpp.replace('\n', "\r\n")));
        fails_saying(
            project.build().args(["--link", name]),
            &["nvcc cannot compile c pp/", "\"N\" is undefined"],
        );
        succeeds(project.build().args(["--link", name, "--link", name, "--nvcc-arg", "-DN=2"]));
        assert!(!project.path("ran").exists());
        project.read("out.ptx")
    };
    assert_eq!(build(), build());
}

#[test]
fn a_program_follows_its_headers_and_says_that_the_cpu_cannot_run_cpp() {
    let project = Project::program("with-cpp", "");
    project.write("cpp/a.cu", "#include <my factor.h>\nextern \"C\" __device__ unsigned scale(unsigned x) { return x * FACTOR; }");
    project.write(
        "src/main.rs",
        r#"use warpkiln::prelude::*;
warpkiln::compile_kernels!(link = ["cpp/a.cu"], nvcc_args = ["-Iinclude"]);
#[cuda_std::gpu_only] unsafe extern "C" { safe fn scale(x: u32) -> u32; }
fn main() -> warpkiln::Result<()> {
    Device::auto()?.upload(&[1u32])?.map(|x| scale(x))?.download().map(drop)
}"#,
    );
    for factor in ["1234567", "7654321"] {
        project.write("include/my factor.h", format!("#define FACTOR {factor}\n"));
        succeeds(cargo_in(&project, "build").env("WARPKILN_PTX_OUT", project.path("out")));
        assert!(project.read("out/with_cpp.ptx").contains(factor));
    }
    let mut on_cpu = cargo_in(&project, "run");
    on_cpu.env("WARPKILN_PTX_OUT", project.path("out")).env("WARPKILN_DEVICE", "cpu");
    fails_saying(
        &mut on_cpu,
        &["`scale` is CUDA C++, which the CPU executor cannot run", "src/main.rs:5:"],
    );
}

#[test]
fn exported_functions_are_inlined_into_cpp_with_their_floats_and_repairs() {
    const EXPORT: &str = "#[cuda_std::externally_visible] #[unsafe(no_mangle)] pub";
    let library = Project::kernels("exporting", "", "use cuda_std as _;");
    let export = || {
        let mut build = test_support::warpkiln();
        build.current_dir(library.path("")).args([
            "build",
            "--ltoir",
            "rust.ltoir",
            "--header",
            "rust.h",
        ]);
        build
    };
    fails_saying(&mut export(), &["no function for C++ to call"]);
    library.write("src/lib.rs", format!("{EXPORT} fn plain(x: u32) -> u32 {{ x }}"));
    fails_saying(&mut export(), &["cannot declare `plain`", "extern \"C\""]);
    library.write(
        "src/lib.rs",
        format!(
            "#[repr(C)] pub struct Pair {{ a: f64, b: u8 }}\n{}\
             {EXPORT} extern \"C\" fn mix(x: f32, n: i32, on: bool, table: &[f32; 2], i: usize) -> f32 {{ if on {{ x * x + table[i] }} else {{ n.wrapping_neg() as f32 }} }}\n\
             {EXPORT} extern \"C\" fn swap(pair: Pair) -> Pair {{ Pair {{ a: pair.b.into(), b: pair.a as u8 }} }}",
            test_support::STORE_KERNEL
        ),
    );
    succeeds(&mut export());

    // Warpkiln's own link stands in for nvcc's, which `cargo xtask examples` runs. The C++ side fuses, as by default it does.
    let cpp = "#include \"rust.h\"\nextern \"C\" __device__ float outer(float x) {\n\
               float table[2] = {x, 2}; return mix(x, x, x > 0, &table, x) * swap({x, 1}).b; }";
    let user = calling("importing", "fn outer(x: f32) -> f32;", "outer(x)", cpp);
    user.write("rust.h", library.read("rust.h"));
    let ltoir = library.path("rust.ltoir");
    let ptx = linked(&user, &["--fma", "--link", ltoir.to_str().unwrap()]);
    assert!(!ptx.contains(" mix") && !ptx.contains(".entry store"), "{ptx}");
    assert!(
        ptx.contains("mul.rn.f32") && ptx.contains("not.b32") && !ptx.contains("fma."),
        "{ptx}"
    );
}

#[test]
fn every_kind_of_static_survives_either_link() {
    let source = |export: &str| {
        format!(
            r#"use cuda_std::all::*;
        #[constant] pub static FACTOR: Constant<u32> = Constant::new(3);
        static TABLE: [u32; 3] = [5, 6, 7];
        fn work(i: usize) -> u32 {{
            let tile = shared![u32; 32];
            tile.set(thread::thread_idx_x() as usize, TABLE[i] * *FACTOR);
            thread::sync_threads();
            println!("{{:?}}", vec![i; i]);
            tile.get(i)
        }}
        #[kernel] pub fn run(i: usize, out: &mut u32) {{ *out = work(i) }}
        #[cuda_std::externally_visible] #[unsafe(no_mangle)] pub extern "C" fn {export}(i: usize) -> u32 {{ work(i) }}"#
        )
    };
    let user = Project::kernels("statics", "", &source("own"));
    let cpp = "extern \"C\" __device__ unsigned first(size_t), second(size_t);\n\
               extern \"C\" __global__ void theirs(unsigned *out) { *out = first(*out) + first(out[1]) + second(2); }";
    user.write("a.cu", cpp);
    for arch in ["sm_75", "sm_100"] {
        let libraries = ["first", "second"].map(|name| {
            let (library, ltoir) =
                (Project::kernels(name, "", &source(name)), user.path(&format!("{name}.ltoir")));
            succeeds(
                test_support::warpkiln()
                    .current_dir(library.path(""))
                    .args(["build", "--arch", arch, "--ltoir"])
                    .arg(&ltoir),
            );
            format!("--link={}", ltoir.display())
        });
        let ptx = linked(&user, &["--arch", arch, &libraries[0], &libraries[1]]);
        for part in [".visible .const", " FACTOR", "__warpkiln_runtime", ".entry theirs"] {
            assert!(ptx.contains(part), "{arch} has no `{part}`");
        }
        // One for each crate, however often it is inlined.
        assert_eq!(ptx.lines().filter(|line| line.trim_start().starts_with(".shared")).count(), 3);
    }
}
