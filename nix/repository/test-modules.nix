# The modules that the GPU tests' runner loads. ptxas only parses them here; the driver compiles them.
{ craneLib, workspace }:
craneLib.mkCargoDerivation (
  workspace.only (workspace.crates.builder ++ workspace.crates.device ++ [ ../../tests ])
  // {
    pname = "warpkiln-test-modules";
    CARGO_PROFILE_DEV_DEBUG = "false";
    cargoArtifacts = null;
    doInstallCargoArtifacts = false;
    buildPhaseCargoCommand = "cargo run --locked --package differential-modules -- build --no-assemble --out $out";
    dontInstall = true;
  }
)
