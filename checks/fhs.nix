# Enters an FHS shell, with a fake driver to mount. A sandbox that denies user namespaces is a skip.
{
  lib,
  callPackage,
  fhsShell,
  runCommand,
  writeShellScript,
}:
let
  inherit (fhsShell { targetPkgs = pkgs: [ pkgs.patchelf ]; }) runner;
  inside = writeShellScript "inside-fhs" (builtins.readFile ./inside-fhs.sh);
in
runCommand "fhs" { WARPKILN_LIBCUDA = callPackage ./fake-driver { } "RIGHT"; } ''
  if ${lib.getExe runner} true 2>&1 | grep 'needs user namespaces'; then
    echo skipped | tee $out
  else
    ${lib.getExe runner} ${inside} ${../examples/pixi/saxpy.cu}
    echo ran | tee $out
  fi
''
