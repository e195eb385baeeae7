# What this repository builds of its own, as an overlay on the scope.
flake: final: previous: {
  inherit flake;
  # These builds have the crates already. A link would have any edit to one rebuild all dependencies.
  linkCrates = previous.linkCrates // {
    forBuild = "";
  };
  examples = final.callPackage ./examples.nix { };
  testModules = final.callPackage ./test-modules.nix { };
  testPrograms = final.callPackage ./test-programs.nix { };
  gpuBundle = final.callPackage ./gpu-bundle.nix { };
  checkOnGpu = final.callPackage ./gpu-check.nix { };
}
