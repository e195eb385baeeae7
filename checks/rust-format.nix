{ craneLib, workspace }:
craneLib.cargoFmt {
  inherit (workspace.whole) src version;
  pname = "warpkiln";
  cargoExtraArgs = "--all";
}
