# Everything that is built with one CUDA set, one toolchain and one list of architectures.
# `overrideScope` changes any of the three.
{ crane, rust-overlay }:
pkgs:
pkgs.lib.makeScope pkgs.newScope (self: {
  pins = pkgs.lib.importJSON ../crates/warpkiln-toolkit/pins.json;
  rust-bin = rust-overlay.lib.mkRustBin { } pkgs;
  cudaSets = import ./cuda-sets.nix pkgs self.pins;
  toolchains = import ./toolchains.nix self.rust-bin self.pins;

  cudaPackages = self.cudaSets.${self.pins.cuda.default};
  toolchain = self.toolchains.nightly;
  architectures = [
    "sm_75"
    "sm_90"
    "sm_120"
  ];

  craneLib = (crane.mkLib pkgs).overrideToolchain self.toolchain;
  workspace = self.callPackage ./workspace.nix { };
  toolkit = self.callPackage ./toolkit.nix { };
  warpkiln-unwrapped = self.callPackage ./cli.nix { };
  deviceSysroot = self.callPackage ./sysroot.nix { };
  warpkiln = self.callPackage ./cli-wrapper.nix { };
  buildSettings = import ./build-settings.nix pkgs.lib self;
  linkCrates = self.callPackage ./link-crates.nix { };
  driverEnv = self.callPackage ./driver-env.nix { };
  examples = self.callPackage ./examples.nix { };
  testModules = self.callPackage ./test-modules.nix { };
  gpuBundle = self.callPackage ./gpu-bundle.nix { };

  crateArguments = self.callPackage ./lib/crate-arguments.nix { };
  buildKernels = self.callPackage ./lib/build-kernels.nix { };
  buildPackage = self.callPackage ./lib/build-package.nix { };
  gpuCheck = self.callPackage ./lib/gpu-check.nix { };
  baseShell = self.callPackage ../shells/base.nix { };
  devShell = self.callPackage ./lib/dev-shell.nix { };
  fhsShell = self.callPackage ../shells/fhs.nix { };
})
