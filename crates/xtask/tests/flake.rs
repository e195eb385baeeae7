//! What can be checked about the flake without Nix. `checks/pins.nix` does the rest.

use regex::Regex;
use serde_json::Value;
use std::{collections::BTreeMap, fs, path::Path};

fn read(relative: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)).unwrap()
}

fn pairs(pattern: &str, text: &str) -> BTreeMap<String, String> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| (found[1].into(), found[2].into()))
        .collect()
}

#[test]
fn the_lock_file_has_exactly_the_flakes_inputs() {
    let (flake, lock) =
        (read("flake.nix"), serde_json::from_str::<Value>(&read("flake.lock")).unwrap());
    let declared = pairs(r#"([\w-]+)(?:\.| = \{\s+)url = "([^"]+)""#, &flake);
    let mut locked = BTreeMap::new();
    for (name, node) in lock["nodes"]["root"]["inputs"].as_object().unwrap() {
        let node = &lock["nodes"][node.as_str().unwrap()];
        let address = |part: &Value| {
            ["type", "owner", "repo"].map(|key| part[key].as_str().unwrap().to_owned())
        };
        let [kind, owner, repository] = address(&node["original"]);
        let branch =
            node["original"]["ref"].as_str().map(|branch| format!("/{branch}")).unwrap_or_default();
        locked.insert(name.clone(), format!("{kind}:{owner}/{repository}{branch}"));

        assert_eq!(address(&node["locked"]), address(&node["original"]));
        assert_eq!(node["locked"]["rev"].as_str().unwrap().len(), 40);
        assert!(node["locked"]["narHash"].as_str().unwrap().starts_with("sha256-"));
        for (input, follows) in node["inputs"].as_object().into_iter().flatten() {
            assert!(
                flake.contains(&format!("inputs.{input}.follows = {};", follows[0])),
                "{name} does not follow {input}"
            );
        }
    }
    assert_eq!((declared.len(), &declared), (3, &locked));
}

#[test]
fn nix_takes_every_version_from_the_pins() {
    assert!(read("nix/scope.nix").contains("importJSON ../crates/warpkiln-toolkit/pins.json"));
    let own_version = Regex::new(r"cudaPackages_\d|(stable|nightly)\.[\x22\w]").unwrap();
    for file in ["nix", "nix/lib", "nix/repository", "nix/tools", "shells", "checks"]
        .iter()
        .flat_map(|folder| fs::read_dir(Path::new("../..").join(folder)).unwrap())
    {
        let text = fs::read_to_string(file.as_ref().unwrap().path()).unwrap_or_default();
        assert!(!own_version.is_match(&text), "{file:?} names a version itself");
    }
}

/// The template builds with `--locked`, and should use the versions that are tested here.
#[test]
fn the_templates_lock_file_is_a_part_of_ours() {
    let ours = read("Cargo.lock");
    let template = read("templates/default/Cargo.lock");
    let packages = pairs(r#"name = "(.+)"\nversion = "(.+)""#, &template);
    assert!(packages.contains_key("warpkiln-build"));
    for (name, version) in packages.iter().filter(|(name, _)| *name != "app") {
        assert!(
            ours.contains(&format!("name = \"{name}\"\nversion = \"{version}\"")),
            "{name} {version} is not in Cargo.lock"
        );
    }
}

/// Whoever registered such a name or address would have their code built.
#[test]
fn the_template_takes_warpkiln_from_nowhere_that_a_stranger_could_own() {
    let entries = pairs(r"(?m)^(warpkiln[\w-]*) = (.+)$", &read("templates/default/Cargo.toml"));
    assert_eq!(entries.len(), 1);
    assert!(entries.values().all(|entry| entry.starts_with("{ path = ")), "{entries:?}");
    let inputs = pairs(r#"(\w+)\.url = "(.+)""#, &read("templates/default/flake.nix"));
    assert!(inputs["warpkiln"].starts_with("path:/"), "{inputs:?}");
}
