# The template's crate through builders that are not ours: crane's clippy and nextest, and nixpkgs' own.
{
  flake,
  linkFarm,
  pkgs,
}:
let
  kiln = flake.lib.mkLib pkgs;
  src = ../templates/default;
  common = {
    inherit src;
    CARGO_PROFILE = "dev";
    WARPKILN_DEVICE = "cpu";
  };
  withArtifacts = common // {
    cargoArtifacts = kiln.craneLib.buildDepsOnly common;
    doInstallCargoArtifacts = false;
  };
in
linkFarm "other-builders" {
  clippy = kiln.craneLib.cargoClippy withArtifacts;
  nextest = kiln.craneLib.cargoNextest withArtifacts;
  nixpkgs = pkgs.rustPlatform.buildRustPackage {
    name = "app";
    inherit src;
    cargoLock.lockFile = ../templates/default/Cargo.lock;
    nativeBuildInputs = [ kiln.setupHook ];
    buildType = "debug";
    env.WARPKILN_DEVICE = "cpu";
  };
}
