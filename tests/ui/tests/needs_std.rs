//! The report on crates that need `std`.

use test_support::{Project, bare_kernel, fails_saying, manifest, succeeds};

const WITH_STD_FEATURE: &str = "[features]\ndefault = [\"std\"]\nstd = []\n";
const STD_IF_ASKED: &str = "#![no_std]\n#[cfg(feature = \"std\")]\nextern crate std;\n";

/// `source` comes first in the kernel crate, `app`.
fn project(dependencies: &str, source: &str) -> Project {
    let project = Project::empty();
    depend_on(&project, dependencies);
    project.write("src/lib.rs", format!("{source}\n{}", bare_kernel("*out = 1234567")));
    project
}

fn depend_on(project: &Project, dependencies: &str) {
    let rest = format!("[workspace]\n[dependencies]\n{dependencies}");
    project.write("Cargo.toml", manifest("app", &rest));
}

/// The one paragraph of `said` that has `heading`, which must have each of `parts` too.
#[track_caller]
fn paragraph<'a>(said: &'a str, heading: &str, parts: &[&str]) -> &'a str {
    let found: Vec<_> = said.split("\n\n").filter(|text| text.contains(heading)).collect();
    assert_eq!(found.len(), 1, "`{heading}` is not once in:\n{said}");
    for part in parts {
        assert!(found[0].contains(part), "`{part}` is not in:\n{}", found[0]);
    }
    found[0]
}

#[test]
fn every_crate_is_reported_at_once_with_its_place_chain_and_cure() {
    let dependencies = r#"silent = { path = "silent" }
        middle = { path = "middle" }
        switched = { path = "switched" }
        fine = { path = "fine" }
        mistaken = { path = "mistaken" }"#;
    let project = project(dependencies, "");
    let flood: String =
        (0..200).map(|n| format!("pub fn f{n}() -> Vec<u8> {{ vec![] }}\n")).collect();
    project.write_crate("silent", "", &format!("// Not no_std.\n{flood}"));
    project.write_crate("middle", "[dependencies]\ndeep = { path = \"../deep\" }", "#![no_std]");
    project.write_crate("deep", "", "\n\npub use std::collections::HashMap;");
    project.write_crate("switched", WITH_STD_FEATURE, STD_IF_ASKED);
    project.write_crate("fine", "", "pub const ONE: u8 = 1;");
    project.write_crate("mistaken", "", "#![no_std]\npub fn f(_: Vec<u8>) {}");

    let said = fails_saying(&mut project.build(), &[]);
    paragraph(
        &said,
        "error: `silent` v0.0.0 needs `std`",
        &["--> silent/src/lib.rs:2:", "app -> silent", "extern crate alloc", "399 more errors"],
    );
    paragraph(
        &said,
        "error: `deep` v0.0.0 needs `std`",
        &["--> deep/src/lib.rs:3:9", "app -> middle -> deep", "if only the host uses `middle`"],
    );
    paragraph(
        &said,
        "error: `switched` v0.0.0 needs `std`",
        &[
            "--> switched/src/lib.rs:3:1",
            "its `std` feature is turned on by `app`: switched/default -> switched/std",
            "give `switched` `default-features = false`",
        ],
    );
    // It is meant to be `no_std`, so this is an ordinary missing import.
    paragraph(&said, "--> mistaken/src/lib.rs:2:13", &["error[E0425]: cannot find type `Vec`"]);
    assert_eq!(said.matches("need").count(), 3, "{said}");
    assert!(said.lines().count() < 70, "{said}");
}

#[test]
fn all_who_turn_the_feature_on_are_named_and_the_cure_works() {
    let dependencies = |rest| {
        format!(
            "forwarder = {{ path = \"forwarder\"{rest} }}\nasker = {{ path = \"asker\" }}\n\
             [build-dependencies]\nleaf = {{ path = \"leaf\" }}"
        )
    };
    let on_leaf = |features| {
        format!(
            "[dependencies]\nleaf = {{ path = \"../leaf\", default-features = false, features = [{features}] }}\n"
        )
    };
    let project = project(&dependencies(""), "");
    project.write("build.rs", "fn main() {}");
    project.write_crate("leaf", WITH_STD_FEATURE, STD_IF_ASKED);
    let forwarding = on_leaf("") + "[features]\ndefault = [\"std\"]\nstd = [\"leaf/std\"]";
    project.write_crate("forwarder", &forwarding, STD_IF_ASKED);
    project.write_crate("asker", &on_leaf("\"std\""), "#![no_std]");

    let said = fails_saying(&mut project.build(), &[]);
    let leaf = paragraph(
        &said,
        "error: `leaf` v0.0.0 needs `std`",
        &[
            "turned on by `app`: forwarder/default -> forwarder/std -> leaf/std",
            "in the Cargo.toml of `app`, give `forwarder` `default-features = false`",
            "turned on by `asker`\n",
            "in the Cargo.toml of `asker`, take `std` out of the features of `leaf`",
        ],
    );
    assert!(!leaf.contains("leaf/default"), "the build script's features are the host's:\n{leaf}");
    paragraph(&said, "warning: `forwarder` v0.0.0 may need `std` too", &["was not compiled"]);

    depend_on(&project, &dependencies(", default-features = false"));
    project.write_crate("asker", &on_leaf(""), "#![no_std]");
    succeeds(&mut project.build());
    assert!(project.read("out.ptx").contains("1234567"));
}

#[test]
fn a_feature_of_the_kernel_crate_is_traced_to_the_build() {
    let dependencies = "leaf = { path = \"leaf\", default-features = false }\n\
        [features]\nfiles = [\"leaf/std\"]";
    let project = project(dependencies, "");
    project.write_crate("leaf", WITH_STD_FEATURE, STD_IF_ASKED);
    fails_saying(
        project.build().args(["--", "--features", "files"]),
        &["the build's own features: app/files -> leaf/std", "do not ask for the feature `files`"],
    );
}

#[test]
fn published_crates_are_reported_without_their_other_errors() {
    let project = project("serde_json = \"1\"\nstrsim = \"0.11\"", "use std::fmt;");
    let said = fails_saying(&mut project.build(), &[]);
    paragraph(
        &said,
        "error: `memchr` v2.",
        &["app -> serde_json -> memchr", "give `serde_json` `default-features = false`"],
    );
    paragraph(&said, "error: `strsim` v0.11.", &["/src/lib.rs:", "use another crate"]);
    paragraph(&said, "warning: `app` v0.0.0 may need `std` too", &["--> src/lib.rs:1:1"]);
    assert!(!said.contains("error[E"), "{said}");
}

#[test]
fn the_kernel_crates_own_uses_are_shown_and_its_unrelated_errors_kept() {
    let source = "use std::collections::HashMap;
thread_local! { static COUNT: u32 = 0; }
pub fn count(_: HashMap<u8, u8>) { COUNT.with(|count| println!(\"{count}\")) }
pub fn typo() { misspelt() }
pub fn root(x: f32) -> f32 { x.sqrt() }";
    let without_import = source.split_once('\n').unwrap().1.replace("HashMap<u8, u8>", "u8");
    let project = project("", source);
    let said = fails_saying(&mut project.build(), &[]);
    let app = paragraph(
        &said,
        "error: `app` v0.0.0 needs `std`",
        &[
            "--> src/lib.rs:1:5\n  |\n1 | use std::collections::HashMap;\n  |     ^^^ ",
            "#[cfg(not(target_os = \"cuda\"))]",
            "::: src/lib.rs:2:1",
            "help: a GPU has no thread-local storage",
            "use cuda_std::{print, println}",
        ],
    );
    assert!(!app.contains("depends on it"), "{app}");

    project.write("src/lib.rs", format!("{without_import}\n{}", bare_kernel("*out = \"text\"")));
    let parts = ["cannot find function `misspelt`", "error[E0308]"];
    let said = fails_saying(&mut project.build(), &parts);
    assert!(!said.contains("cannot find value `COUNT`"), "{said}");

    project.write("src/lib.rs", "#![no_std]\nstd::thread_local! { static COUNT: u32 = 0; }");
    fails_saying(&mut project.build(), &["src/lib.rs:2:1", "help: a GPU has no thread-local"]);
}
