# What `lib.mkLib pkgs` returns: the scope, with `override` for its four choices. Each function
# takes those too.
let
  choices = {
    cudaPackages = null;
    toolchain = null;
    architectures = null;
    linksCpp = null;
  };
  functions = [
    "buildImage"
    "buildKernels"
    "buildPackage"
    "buildPythonPackage"
    "devShell"
    "fhsShell"
    "gpuCheck"
    "gpuPytest"
    "gpuTest"
  ];
  publish =
    scope:
    let
      inherit
        (scope.callPackage (
          { lib }:
          {
            inherit lib;
          }
        ) { })
        lib
        ;
      choose = chosen: scope.overrideScope (_: _: chosen);
      withChoices =
        name: arguments:
        (choose (lib.intersectAttrs choices arguments)).${name} (
          removeAttrs arguments (lib.attrNames choices)
        );
    in
    scope
    // lib.genAttrs functions withChoices
    // {
      overrideScope = overlay: publish (scope.overrideScope overlay);
      override =
        chosen:
        assert lib.asserts.assertEachOneOf "warpkiln: each argument of `override`" (lib.attrNames chosen) (
          lib.attrNames choices
        );
        publish (choose chosen);
    };
in
publish
