scope:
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
removeAttrs examples.programs [ "test-runner" ]
// {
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
  # For `warpkiln gpu-runner`, which needs no compiler.
  inherit (scope) warpkiln-unwrapped;
  gpu-bundle = scope.gpuBundle;
  gpu-check-strict = scope.checkOnGpu.check true;
}
