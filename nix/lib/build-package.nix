# A host crate whose build.rs compiles kernels.
{
  lib,
  architectures,
  autoAddDriverRunpath,
  craneLib,
  crateArguments,
}:
{
  src,
  # Only to build their dependencies ahead, in a derivation of their own.
  kernelCrates ? crateArguments.kernelCratesIn src,
  ...
}@arguments:
let
  common = crateArguments.common (removeAttrs arguments [ "kernelCrates" ]);
  deviceDependencies = lib.concatMapStrings (crateArguments.buildDeviceDependencies (lib.take 1 architectures)) kernelCrates;
in
craneLib.buildPackage (
  {
    cargoArtifacts = craneLib.buildDepsOnly (
      common
      // {
        cargoCheckCommand = ":";
        preBuild = common.preBuild or "" + "\n" + deviceDependencies;
      }
    );
  }
  // common
  // {
    nativeBuildInputs = common.nativeBuildInputs ++ [ autoAddDriverRunpath ];
  }
)
