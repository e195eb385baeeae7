# Each example's kernels and program, and the GPU tests', one derivation each.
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
  folders = lib.genAttrs names (name: "examples/${name}") // {
    gpu-tests = "tests/gpu";
  };
  packageOf = name: if name == "gpu-tests" then name else "example-${name}";

  # The programs start from the kernels' dependencies, so that each is compiled once.
  dependencies =
    pname: command:
    craneLib.buildDepsOnly (
      crateArguments.common workspace.whole
      // {
        inherit pname;
        doCheck = false;
        buildPhaseCargoCommand = lib.concatLines (lib.mapAttrsToList command folders);
      }
    );
  deviceDependencies = dependencies "warpkiln-kernels" (
    _: folder: crateArguments.buildDeviceDependencies architectures "${folder}/kernels"
  );
  hostDependencies =
    (dependencies "warpkiln-programs" (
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
  ) folders;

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
  ) folders;
}
