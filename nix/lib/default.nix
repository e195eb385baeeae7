# What `lib.mkLib pkgs` returns. Each function also takes the three choices below.
scope:
let
  choices = {
    cudaPackages = null;
    toolchain = null;
    architectures = null;
  };
  withChoices =
    name: arguments:
    (scope.overrideScope (_: _: builtins.intersectAttrs choices arguments)).${name} (
      removeAttrs arguments (builtins.attrNames choices)
    );
in
{
  inherit (scope) cudaSets toolchains warpkiln;
  buildKernels = withChoices "buildKernels";
  buildPackage = withChoices "buildPackage";
  devShell = withChoices "devShell";
  fhsShell = withChoices "fhsShell";
  gpuCheck = withChoices "gpuCheck";
}
