# `nix fmt` passes a folder, or in newer versions nothing.
{
  lib,
  findutils,
  nixfmt-rs,
  writeShellScriptBin,
}:
writeShellScriptBin "warpkiln-format" ''
  exec ${findutils}/bin/find "''${@:-.}" -name target -prune -o -type f -name '*.nix' -exec ${lib.getExe nixfmt-rs} {} +
''
