//! Each pass can be dumped, and each optimisation switched off.

use test_support::{Project, fails_saying, succeeds};
use warpkiln_backend::passes;

const KERNEL: &str = "use cuda_std::prelude::*;
#[kernel]
pub fn dot(a: &[u32], b: &[u32], n: usize, mut out: Output<u128>) {
    let sum = (0..n).fold(0u32, |sum, k| sum.wrapping_add(a[k].swap_bytes() ^ b[2 * k]));
    thread::sync_threads();
    out.own().into_iter().for_each(|(_, out)| *out /= u128::from(sum));
}";

#[test]
fn every_pass_is_dumped_under_its_own_name() {
    let project = Project::kernels("dumped", "", KERNEL);
    for _built_then_cached in 0..2 {
        succeeds(project.build().args(["--dump-after", "all"]));
        let dumps = warpkiln_toolkit::store::entries_named(&project.path("passes"), "");
        let names: Vec<_> = dumps
            .iter()
            .map(|dump| dump.file_stem().unwrap().to_str().unwrap()[3..].to_owned())
            .collect();
        assert_eq!(names, Vec::from_iter(passes().map(|(_, pass)| pass.name)));
        assert!(names.iter().enumerate().all(|(index, name)| !names[..index].contains(name)));

        let dump = |name: &str| {
            std::fs::read_to_string(&dumps[names.iter().position(|own| own == name).unwrap()])
                .unwrap()
        };
        assert!(
            !dump("instructions").contains("prmt.b32") && dump("byte-swaps").contains("prmt.b32")
        );
        assert_eq!(dump("register-limits"), project.read("out.ptx"));
        std::fs::remove_dir_all(project.path("passes")).unwrap();
    }
}

#[test]
fn a_module_builds_without_any_one_optimisation_and_without_all() {
    let project = Project::kernels("disabled", "", KERNEL);
    let without = |name: &str| {
        succeeds(project.build().args(["--verify-each-pass", "--disable-pass", name]));
        project.read("out.ptx")
    };
    let optional = passes().filter(|(_, pass)| pass.is_optional).map(|(_, pass)| pass.name);
    for name in optional.chain(["all"]) {
        let ptx = without(name);
        assert_eq!(ptx.contains("0x0123"), !["byte-swaps", "all"].contains(&name), "{name}");
    }
}

#[test]
fn a_wrong_name_is_refused() {
    let project = Project::kernels("misnamed", "", KERNEL);
    fails_saying(
        project.build().args(["--dump-after", "o3"]),
        &["there is no pass `o3`", "warpkiln passes"],
    );
    fails_saying(project.build().args(["--disable-pass", "entries"]), &["`entries` is needed"]);
    let listing = succeeds(test_support::warpkiln().arg("passes"));
    assert_eq!(listing.lines().count(), passes().count());
}
