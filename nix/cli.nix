{
  autoAddDriverRunpath,
  craneLib,
  workspace,
}:
let
  arguments = {
    pname = "warpkiln-unwrapped";
    cargoExtraArgs = "--locked --package warpkiln-cli";
    doCheck = false;
  };
  folders = workspace.crates.builder ++ [
    ../crates/warpkiln-cli
    ../crates/warpkiln-driver
  ];
in
craneLib.buildPackage (
  workspace.only folders
  // arguments
  // {
    cargoArtifacts = craneLib.buildDepsOnly (
      workspace.whole // arguments // { cargoCheckCommand = ":"; }
    );
    nativeBuildInputs = [ autoAddDriverRunpath ];
    meta.mainProgram = "warpkiln";
  }
)
