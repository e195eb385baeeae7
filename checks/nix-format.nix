{
  lib,
  nixfmt-rs,
  runCommand,
}:
runCommand "nix-format" { nativeBuildInputs = [ nixfmt-rs ]; } ''
  find ${import ./nix-files.nix lib} -name '*.nix' -exec nixfmt --check {} +
  touch $out
''
