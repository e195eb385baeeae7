{
  lib,
  deadnix,
  runCommand,
  statix,
}:
runCommand "nix-lint"
  {
    nativeBuildInputs = [
      deadnix
      statix
    ];
  }
  ''
    cd ${import ./nix-files.nix lib}
    statix check
    deadnix --fail
    touch $out
  ''
