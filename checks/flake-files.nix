# xtask's tests of the flake's own files. Not in `tests`, which an edit to a Nix file would then run again.
{
  lib,
  cargoArguments,
  craneLib,
}:
let
  files = lib.fileset.toSource {
    root = ../.;
    fileset = lib.fileset.unions [
      ../flake.nix
      ../flake.lock
      ../checks
      ../nix
      ../shells
    ];
  };
in
craneLib.cargoTest (
  cargoArguments
  // {
    pname = "warpkiln-flake-files";
    preCheck = "cp -r --no-preserve=mode ${files}/. .";
    cargoTestExtraArgs = "${cargoArguments.testedPackages} --package xtask --test flake";
  }
)
