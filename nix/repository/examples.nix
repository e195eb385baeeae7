# Each example's kernels and program, and the tests' runner, one derivation each.
{
  lib,
  buildDependencies,
  buildKernels,
  buildPackage,
  checked,
  cudaPackages,
  workspace,
}:
let
  hasKernels = name: _: builtins.pathExists (../../examples + "/${name}/kernels");
  names = lib.attrNames (lib.filterAttrs hasKernels (builtins.readDir ../../examples));
  examples = lib.genAttrs names (name: "examples/${name}");
  programs = examples // {
    test-runner = "tests";
  };
  packageOf = name: if name == "test-runner" then name else "example-${name}";

  # The programs start from the kernels' dependencies, so that each is compiled once.
  dependencies = arguments: buildDependencies (workspace.whole // { doCheck = false; } // arguments);
  deviceDependencies = dependencies {
    pname = "warpkiln-kernels";
    kernelCrates = map (folder: "${folder}/kernels") (lib.attrValues examples);
    kernelArchitectures = checked.targets;
    buildPhaseCargoCommand = "";
  };
  hostDependencies =
    (dependencies {
      pname = "warpkiln-programs";
      kernelCrates = [ ];
      buildPhaseCargoCommand = lib.concatLines (
        map (name: "cargo build --release --locked --package ${packageOf name}") (lib.attrNames programs)
      );
    }).overrideAttrs
      { cargoArtifacts = deviceDependencies; };

  # The program opens cuBLAS as it runs, so the linker never saw it.
  extras.cublas.postFixup = "patchelf --add-rpath ${lib.getLib cudaPackages.libcublas}/lib $out/bin/cublas";
in
{
  inherit names;

  kernels = lib.mapAttrs (
    name: folder:
    buildKernels (
      workspace.only (workspace.crates.device ++ [ (../../. + "/${folder}/kernels") ])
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
      workspace.only (workspace.crates.libraries ++ [ (../../. + "/${folder}") ])
      // {
        pname = name;
        cargoExtraArgs = "--locked --package ${packageOf name}";
        cargoArtifacts = hostDependencies;
        doCheck = false;
        meta.mainProgram = name;
      }
      // extras.${name} or { }
    )
  ) programs;
}
