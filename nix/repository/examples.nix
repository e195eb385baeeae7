# Each example's kernels and program, and the tests' runner, one derivation each.
{
  lib,
  buildDependencies,
  buildKernels,
  buildPackage,
  checked,
  cppToolkit,
  cudaPackages,
  workspace,
}:
let
  having =
    path:
    lib.filter (name: builtins.pathExists (../../examples + "/${name}/${path}")) (
      lib.attrNames (builtins.readDir ../../examples)
    );
  names = having "src/main.rs";
  withKernelCrates = having "kernels";
  examples = lib.genAttrs names (name: "examples/${name}");
  programs = examples // {
    test-runner = "tests";
  };
  packageOf = name: if name == "test-runner" then name else "example-${name}";

  # The programs start from the kernels' dependencies, so that each is compiled once.
  dependencies = arguments: buildDependencies (workspace.whole // { doCheck = false; } // arguments);
  deviceDependencies = dependencies {
    pname = "warpkiln-kernels";
    kernelCrates = map (name: "examples/${name}/kernels") withKernelCrates;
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
  # As `linksCpp` would, but without a second build of the dependencies.
  tools.block_sort.WARPKILN_TOOLKIT = cppToolkit;
in
{
  inherit hostDependencies names withKernelCrates;

  kernels = lib.mapAttrs (
    name: folder:
    let
      # Only a build of the whole program finds out what it launches.
      isProgram = !lib.elem name withKernelCrates;
      kernelCrate = if isProgram then folder else "${folder}/kernels";
      crates = if isProgram then workspace.crates.libraries else workspace.crates.device;
    in
    buildKernels (
      workspace.only (crates ++ [ (../../. + "/${kernelCrate}") ])
      // {
        pname = "${name}-kernels";
        moduleName = name;
        inherit kernelCrate;
        cargoArtifacts = if isProgram then hostDependencies else deviceDependencies;
      }
      // tools.${name} or { }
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
      // tools.${name} or { }
    )
  ) programs;
}
