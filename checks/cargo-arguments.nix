# For the checks that run cargo on the whole workspace. The dev profile compiles fastest.
{
  craneLib,
  python3,
  workspace,
}:
let
  arguments = workspace.whole // {
    pname = "warpkiln";
    testedPackages = toString (
      map (name: "--package '${name}'") [
        "warpkiln*"
        "differential-modules"
        "test-builder"
        "test-codegen"
        "test-support"
        "test-ui"
      ]
    );
    # PyO3's build script asks it for its version.
    nativeBuildInputs = [ python3 ];
    CARGO_PROFILE = "dev";
    CARGO_PROFILE_DEV_DEBUG = "false";
  };
in
arguments
// {
  doInstallCargoArtifacts = false;
  cargoArtifacts = craneLib.buildDepsOnly (
    arguments
    // {
      buildPhaseCargoCommand = "cargo check --locked --workspace --all-targets";
      cargoTestExtraArgs = "${arguments.testedPackages} --no-run";
    }
  );
}
