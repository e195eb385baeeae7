//! The repository keeps its shape.

use cargo_metadata::MetadataCommand;

/// As `crates/warpkiln-std`, `tests/ui` as `test-ui`, or `examples/gemm/kernels` as `gemm-kernels`.
#[test]
fn each_package_is_named_after_its_folder() {
    let metadata = MetadataCommand::new().no_deps().exec().unwrap();
    for package in &metadata.packages {
        let manifest = package.manifest_path.strip_prefix(&metadata.workspace_root).unwrap();
        let expected = match manifest.iter().collect::<Vec<_>>()[..] {
            ["crates", name, _] => name.into(),
            ["benches", name, _] => format!("bench-{name}"),
            ["examples", name, _] => format!("example-{name}"),
            ["tests", name, _] => format!("test-{name}"),
            [_, parent, name, _] => format!("{parent}-{name}"),
            _ => panic!("{manifest} is in no known place"),
        };
        assert_eq!(*package.name, expected);
    }
}
