//! What a build for a debugger keeps, as far as the machine code's DWARF.

use object::{Object, ObjectSection};
use std::fs;
use test_support::{Project, fails_saying, succeeds};

const SOURCE: &str = r#"use cuda_std::prelude::*;
#[derive(Clone, Copy, Debug)]
pub struct Big { words: [u32; 9] }
pub enum Shape { Empty, Circle { radius: u32 } }

fn helper(big_argument: Big, shape_argument: Shape) -> u32 {
    if let Shape::Circle { radius } = shape_argument { big_argument.words[1] + radius } else { 0 }
}

#[kernel(instances(generic_u8<u8>))]
pub fn generic_kernel<T: Copy>(generic_argument: T, out: &mut T) { *out = generic_argument }

#[kernel]
pub fn run(slice_argument: &[u32], out: Output<u32>) {
    for (i, out) in out {
        let never_read = 7u8;
        let unset_union = core::mem::MaybeUninit::<u16>::uninit();
        let odd_tags = (None::<Vec<u8>>, None::<u128>, None::<char>, Some(i8::MIN), core::cmp::Ordering::Less, run as fn(_, _));
        let captured_value = slice_argument[i];
        let add = |closure_argument: u32| closure_argument + captured_value;
        assert!(i != 9, "thread {i} has {:?}", Some(captured_value));
        *out = add(helper(Big { words: [captured_value; 9] }, if i > 1 { Shape::Circle { radius: 2 } } else { Shape::Empty }));
    }
}
"#;

#[test]
fn every_variable_reaches_the_machine_code_with_its_type() {
    let project = Project::kernels("debugged", "", &format!("#![allow(unused)] {SOURCE}"));
    for arch in ["sm_75", "sm_100"] {
        succeeds(project.build().args([
            "--debug",
            "--dev",
            "--verify-each-pass",
            "--cubin",
            "out.cubin",
            "--nvvm-ir",
            "out.ll",
            "--arch",
            arch,
        ]));
        let cubin = fs::read(project.path("out.cubin")).unwrap();
        let cubin = object::File::parse(&*cubin).unwrap();
        assert!(
            cubin.section_by_name(".nv_debug_info_reg_sass").is_some(),
            "ptxas has optimised it"
        );
        let dwarf =
            String::from_utf8_lossy(cubin.section_by_name(".debug_info").unwrap().data().unwrap());
        let variables = [
            "slice_argument",
            "never_read",
            "unset_union",
            "captured_value",
            "closure_argument",
            "big_argument",
            "shape_argument",
        ];
        for name in
            variables.into_iter().chain(["helper", "{closure#0}", "Circle", "radius", "&[u32]"])
        {
            assert!(dwarf.contains(&format!("{name}\0")), "{arch} has no `{name}`");
        }
        assert!(
            dwarf.contains("generic_kernel<u8>\0")
                && dwarf.contains("generic_argument\0")
                && !dwarf.contains("__warpkiln_instance")
        );
        // A panic's formatting has been expanded as in any other build, and so is whole.
        let ir = project.read("out.ll");
        assert!(!ir.contains("@core_fmt_write") && !ir.contains("@core_fmt_Arguments_new"), "{ir}");
    }
}

#[test]
fn the_setting_asks_for_more_than_the_build_does() {
    let project = Project::kernels("asked", "", test_support::STORE_KERNEL);
    let ptx = |level| {
        succeeds(project.build().env("WARPKILN_DEBUG", level));
        let ptx = project.read("out.ptx");
        (ptx.contains(".loc\t"), ptx.contains(".target sm_75, debug"))
    };
    assert_eq!(["", "lines", "full"].map(ptx), [(false, false), (true, false), (true, true)]);
    fails_saying(
        project.build().env("WARPKILN_DEBUG", "yes"),
        &["WARPKILN_DEBUG is `yes`", "`lines` or `full`"],
    );
}
