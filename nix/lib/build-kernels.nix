# A kernel crate as MODULE.ptx, for the first architecture, and MODULE.ARCH.cubin for each.
{
  lib,
  architectures,
  craneLib,
  crateArguments,
}:
{
  src,
  kernelCrate ? ".",
  moduleName ?
    (lib.importTOML ((import ./read-source.nix lib src).path "${kernelCrate}/Cargo.toml")).package.name,
  # For `warpkiln build`, such as "--fma".
  flags ? [ ],
  ...
}@arguments:
let
  common = crateArguments.common (
    {
      pname = moduleName;
      version = "0";
      doCheck = false;
    }
    // removeAttrs arguments [
      "kernelCrate"
      "moduleName"
      "flags"
    ]
  );
  build =
    architecture:
    lib.escapeShellArgs (
      [
        "warpkiln"
        "build"
        "--manifest-path=${kernelCrate}/Cargo.toml"
        "--arch=${architecture}"
        "--cubin=target/modules/${moduleName}.${architecture}.cubin"
      ]
      ++ lib.optional (architecture == lib.head architectures) "--out=target/modules/${moduleName}.ptx"
      ++ flags
    );
in
craneLib.mkCargoDerivation (
  {
    cargoArtifacts = craneLib.buildDepsOnly (
      common
      // {
        buildPhaseCargoCommand = crateArguments.buildDeviceDependencies architectures kernelCrate;
      }
    );
    buildPhaseCargoCommand = lib.concatLines (map build architectures);
    installPhaseCommand = "cp -r target/modules $out";
    doInstallCargoArtifacts = false;
    # A cubin is an ELF file, but not one for the host's tools.
    dontFixup = true;
    allowedReferences = [ ];
  }
  // common
)
