{
  autoAddDriverRunpath,
  toolsCraneLib,
  workspace,
}:
let
  arguments = {
    pname = "warpkiln-unwrapped";
    cargoExtraArgs = "--locked --package warpkiln-cli";
    doCheck = false;
  };
  folders = workspace.crates.builder ++ [
    ../../crates/warpkiln-cli
    ../../crates/warpkiln-driver
  ];
in
toolsCraneLib.buildPackage (
  workspace.only folders
  // arguments
  // {
    cargoArtifacts = toolsCraneLib.buildDepsOnly (
      workspace.whole // arguments // { cargoCheckCommand = ":"; }
    );
    nativeBuildInputs = [ autoAddDriverRunpath ];
    meta.mainProgram = "warpkiln";
  }
)
