# Builds the device sysroot and kernels' dependencies. It holds neither the back end nor the `warpkiln`
# program, so an edit to those rebuilds neither.
{ toolsCraneLib, workspace }:
toolsCraneLib.buildPackage (
  workspace.only workspace.crates.cargo
  // {
    pname = "warpkiln-cargo";
    cargoExtraArgs = "--locked --package warpkiln-cargo";
    cargoArtifacts = null;
    # It only starts other programs, and this profile compiles fastest.
    CARGO_PROFILE = "dev";
    doCheck = false;
    meta.mainProgram = "warpkiln-cargo";
  }
)
