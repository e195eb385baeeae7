# The `cargoArtifacts` of a project: its dependencies, for the host and for the GPU.
{
  lib,
  checked,
  craneLib,
  warpkiln-cargo,
}:
{
  src,
  # Their folders. By default, the crates that depend on the device library and have no program.
  kernelCrates ? null,
  kernelArchitectures ? [ checked.common ],
  ...
}@arguments:
let
  source = import ./read-source.nix lib src;
  isKernelCrate =
    folder:
    let
      dependencies = (lib.importTOML (source.path "${folder}/Cargo.toml")).dependencies or { };
    in
    (dependencies ? warpkiln-std || dependencies ? cuda_std)
    && lib.elem "${folder}/src/lib.rs" source.files
    && !lib.elem "${folder}/src/main.rs" source.files;
  builds = lib.cartesianProduct {
    folder = lib.defaultTo (lib.filter isKernelCrate (source.foldersWith "Cargo.toml")) kernelCrates;
    architecture = kernelArchitectures;
  };
  # In crane's stubbed source, the kernel crate itself is empty.
  build =
    { folder, architecture }:
    lib.escapeShellArgs [
      (lib.getExe warpkiln-cargo)
      "libraries"
      "${folder}/Cargo.toml"
      architecture
    ];
in
# Stubbing a source means reading it.
if source.isBuilt then
  null
else
  craneLib.buildDepsOnly (
    {
      strictDeps = true;
      cargoCheckCommand = ":";
    }
    // removeAttrs arguments [
      "kernelCrates"
      "kernelArchitectures"
      # `meta.mainProgram` reaches the build, and would keep a package from sharing this with its tests.
      "meta"
    ]
    // {
      preBuild = lib.concatLines ([ arguments.preBuild or "" ] ++ map build builds);
    }
  )
