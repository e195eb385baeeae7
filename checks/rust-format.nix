{ toolsCraneLib, workspace }:
toolsCraneLib.cargoFmt {
  inherit (workspace.whole) src version;
  pname = "warpkiln";
  cargoExtraArgs = "--all";
}
