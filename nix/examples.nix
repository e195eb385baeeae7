# Each example's kernels and program, and the tests' runner, one derivation each.
{
  lib,
  architectures,
  buildKernels,
  buildPackage,
  craneLib,
  crateArguments,
  workspace,
}:
let
  hasKernels = name: _: builtins.pathExists (../examples + "/${name}/kernels");
  names = lib.attrNames (lib.filterAttrs hasKernels (builtins.readDir ../examples));
  examples = lib.genAttrs names (name: "examples/${name}");
  programs = examples // {
    test-runner = "tests";
  };
  packageOf = name: if name == "test-runner" then name else "example-${name}";

  # The programs start from the kernels' dependencies, so that each is compiled once.
  dependencies =
    pname: folders: command:
    craneLib.buildDepsOnly (
      crateArguments.common workspace.whole
      // {
        inherit pname;
        doCheck = false;
        buildPhaseCargoCommand = lib.concatLines (lib.mapAttrsToList command folders);
      }
    );
  deviceDependencies = dependencies "warpkiln-kernels" examples (
    _: folder: crateArguments.buildDeviceDependencies architectures "${folder}/kernels"
  );
  hostDependencies =
    (dependencies "warpkiln-programs" programs (
      name: _: "cargo build --release --locked --package ${packageOf name}"
    )).overrideAttrs
      { cargoArtifacts = deviceDependencies; };
in
{
  inherit names;

  kernels = lib.mapAttrs (
    name: folder:
    buildKernels (
      workspace.only (workspace.crates.device ++ [ (../. + "/${folder}/kernels") ])
      // {
        pname = "${name}-kernels";
        moduleName = name;
        kernelCrate = "${folder}/kernels";
        cargoArtifacts = deviceDependencies;
      }
    )
  ) examples;

  programs = lib.mapAttrs (
    name: folder:
    buildPackage (
      workspace.only (workspace.crates.libraries ++ [ (../. + "/${folder}") ])
      // {
        pname = name;
        cargoExtraArgs = "--locked --package ${packageOf name}";
        cargoArtifacts = hostDependencies;
        doCheck = false;
        meta.mainProgram = name;
      }
    )
  ) programs;
}
