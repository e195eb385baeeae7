# A kernel crate as MODULE.ptx, for the first architecture, and MODULE.ARCH.cubin for each.
{
  lib,
  buildDependencies,
  checked,
  craneLib,
  warpkiln-unwrapped,
}:
{
  src,
  kernelCrate ? ".",
  moduleName ?
    let
      source = import ./read-source.nix lib src;
    in
    lib.throwIf source.isBuilt
      "warpkiln: `src` is a derivation, and reading its crate's name would build it during evaluation; pass `moduleName`"
      (lib.importTOML (source.path "${kernelCrate}/Cargo.toml")).package.name,
  # For `warpkiln build`, such as "--fma".
  flags ? [ ],
  ...
}@arguments:
let
  common = {
    pname = moduleName;
    version = "0";
    doCheck = false;
    strictDeps = true;
  }
  // removeAttrs arguments [
    "kernelCrate"
    "moduleName"
    "flags"
  ];
  build =
    architecture:
    lib.escapeShellArgs (
      [
        (lib.getExe warpkiln-unwrapped)
        "build"
        "--manifest-path=${kernelCrate}/Cargo.toml"
        "--arch=${architecture}"
        "--cubin=target/modules/${moduleName}.${architecture}.cubin"
      ]
      ++ lib.optional (architecture == lib.head checked.targets) "--out=target/modules/${moduleName}.ptx"
      ++ flags
    );
in
craneLib.mkCargoDerivation (
  {
    cargoArtifacts = buildDependencies (
      common
      // {
        kernelCrates = [ kernelCrate ];
        kernelArchitectures = checked.targets;
        buildPhaseCargoCommand = "";
      }
    );
    buildPhaseCargoCommand = lib.concatLines (map build checked.targets);
    installPhaseCommand = "cp -r target/modules $out";
    doInstallCargoArtifacts = false;
    # A cubin is an ELF file, but not one for the host's tools.
    dontFixup = true;
    allowedReferences = [ ];
  }
  // common
)
