//! Eight builds at once, on one empty cache and one empty target folder.

use crate::{
    fixture::{Fixture, assert_stores},
    sandbox::Needs,
    trials,
};
use std::{process::Command, thread};
use test_support::{bare_kernel, manifest, succeeds};

pub fn all() -> Vec<libtest_mimic::Trial> {
    trials![Needs::Nothing; eight_of_the_same_build, eight_different_builds]
}

fn run_together(shared: &Fixture, adjust: impl Fn(usize, &mut Command)) {
    let rustc = shared.quick_rustc();
    thread::scope(|scope| {
        for index in 0..8 {
            let mut build = shared.build_with_cache(shared.path("cache"));
            adjust(index, build.env("RUSTC", &rustc));
            scope.spawn(move || succeeds(&mut build));
        }
    });
    shared.assert_sysroot_was_built_once();
}

fn eight_of_the_same_build() {
    let fixture = Fixture::new();
    for _cold_then_warm in 0..2 {
        run_together(&fixture, |_, _| {});
        fixture.assert_current(&fixture.ptx());
        fixture.edit();
    }
}

/// Each has its own working folder, and so its own output. Those of one crate share it through a link.
fn eight_different_builds() {
    // The first two crates have one name, in different workspaces.
    const CRATES: [(&str, u32); 3] =
        [("kernels", 1000000), ("kernels", 2000000), ("other", 3000000)];
    const BUILDS: [(usize, &str, &[&str], u32); 8] = [
        (0, "sm_75", &[], 0),
        (1, "sm_75", &[], 0),
        (0, "sm_90", &[], 100),
        (0, "sm_75", &["--dev"], 10),
        (0, "sm_75", &["--", "--features=more"], 1),
        (1, "sm_75", &["--ftz"], 0),
        (2, "sm_90", &["--dev"], 110),
        (2, "sm_75", &[], 0),
    ];
    let shared = Fixture::new();
    for (index, (name, base)) in CRATES.into_iter().enumerate() {
        let body = format!(
            r#"*out = {base} + cfg!(feature = "more") as u32 + 10 * cfg!(debug_assertions) as u32
                + 100 * cfg!(target_feature = "compute_90") as u32"#
        );
        let rest = "[workspace]\n[features]\nmore = []";
        shared.write(&format!("crate{index}/Cargo.toml"), manifest(name, rest));
        shared.write(&format!("crate{index}/src/lib.rs"), bare_kernel(&body));
    }
    run_together(&shared, |index, build| {
        let (source, arch, options, _) = BUILDS[index];
        let folder = shared.path(&format!("build{index}"));
        std::fs::create_dir(&folder).unwrap();
        std::os::unix::fs::symlink(format!("../crate{source}"), folder.join("kernels")).unwrap();
        build.current_dir(folder).args(["--arch", arch]).args(options);
    });
    for (index, (source, arch, _, offset)) in BUILDS.into_iter().enumerate() {
        let ptx = shared.read(&format!("build{index}/out/out.ptx"));
        assert_stores(&ptx, CRATES[source].1 + offset);
        assert!(ptx.contains(&format!("\n.target {arch}\n")), "{ptx}");
    }
}
