//! Line information changes no machine code.

use object::{Object, ObjectSection};
use std::{collections::BTreeMap, fs};
use test_support::{Project, repository, succeeds};

/// Each function's machine code.
fn code(example: &str, arch: &str, flags: &[&str]) -> (BTreeMap<String, Vec<u8>>, bool) {
    let (project, kernels) =
        (Project::empty(), repository().join("examples").join(example).join("kernels"));
    let mut build = project.build();
    succeeds(
        build
            .arg("--manifest-path")
            .arg(kernels)
            .args(["--arch", arch, "--cubin", "out.cubin"])
            .args(flags),
    );
    let cubin = fs::read(project.path("out.cubin")).unwrap();
    let file = object::File::parse(&*cubin).unwrap();
    let sections = file
        .sections()
        .map(|section| (section.name().unwrap().to_owned(), section.data().unwrap().to_vec()));
    (
        sections.filter(|(name, _)| name.starts_with(".text.")).collect(),
        project.read("out.ptx").contains("\t.loc\t"),
    )
}

#[test]
fn the_examples_machine_code_is_the_same_with_and_without() {
    for example in ["saxpy", "gemm", "histogram", "matrix3"] {
        for arch in ["sm_75", "sm_120"] {
            let (plain, with_lines) =
                (code(example, arch, &[]), code(example, arch, &["--line-info"]));
            assert!(!plain.0.is_empty() && !plain.1 && with_lines.1);
            assert!(plain.0 == with_lines.0, "{example} differs for {arch}");
        }
    }
}
