scope: flake:
let
  inherit (scope) examples;
  gather =
    name: parts:
    scope.callPackage (
      { runCommand }:
      runCommand name { inherit parts; } ''
        mkdir $out
        for part in $parts; do cp -r --no-preserve=mode $part/. $out; done
      ''
    ) { };
  each = derivations: map (name: derivations.${name}) examples.names;
in
{
  inherit (scope) toolkit toolchain;
  default = scope.warpkiln;
  device-sysroot = scope.deviceSysroot;
  ptx-examples = (gather "warpkiln-ptx-examples" (each examples.kernels)).overrideAttrs {
    allowedReferences = [ ];
  };
  examples = scope.callPackage (
    { symlinkJoin }:
    symlinkJoin {
      name = "warpkiln-examples";
      paths = each examples.programs;
    }
  ) { };
  gpu-bundle = scope.gpuBundle;
  gpu-check-strict = import ./repository-gpu-check.nix scope flake true;
}
