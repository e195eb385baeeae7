# Everything that is built with one CUDA set, one toolchain and one list of architectures.
{ crane, rust-overlay }:
pkgs:
let
  inherit (pkgs) lib buildPackages;
in
lib.makeScope pkgs.newScope (
  self:
  let
    # Warpkiln's own programs run while building, so they are for the build machine.
    callTool = buildPackages.newScope self;
    craneFor = pkgs: (crane.mkLib pkgs).overrideToolchain (_: self.toolchain);
  in
  {
    pins = lib.importJSON ../crates/warpkiln-toolkit/pins.json;
    cudaSets = import ./cuda-sets.nix pkgs self.pins;
    toolchains = import ./tools/toolchains.nix (rust-overlay.lib.mkRustBin { } buildPackages) self.pins;

    # The four choices.
    cudaPackages = self.cudaSets.${self.pins.cuda.default};
    toolchain = self.toolchains.nightly;
    architectures = import ./default-architectures.nix pkgs;
    linksCpp = false;

    checked = self.callPackage ./checked.nix { };
    toolsCraneLib = craneFor buildPackages;
    workspace = callTool ./workspace.nix { };
    toolkit = if self.linksCpp then self.cppToolkit else callTool ./tools/toolkit.nix { };
    cppToolkit = callTool ./tools/cuda-path.nix { cudaLibraries = cuda: [ cuda.libnvjitlink ]; };
    warpkiln-cargo = callTool ./tools/cargo.nix { };
    deviceSysroot = callTool ./tools/sysroot.nix { };
    warpkiln-unwrapped = callTool ./tools/cli.nix { };
    warpkiln = callTool ./tools/cli-wrapper.nix { };
    driverEnv = callTool ./tools/driver-env.nix { };

    buildSettings = {
      WARPKILN_TOOLKIT = "${self.toolkit}";
      WARPKILN_RUSTC = "${self.toolchain}/bin/rustc";
      WARPKILN_SYSROOT = "${self.deviceSysroot}";
      WARPKILN_ARCH = self.checked.common;
    };
    linkCrates = callTool ./lib/link-crates.nix { };
    setupHook = callTool ./lib/setup-hook.nix { };
    craneLib = self.callPackage ./lib/crane.nix { base = craneFor pkgs; };
    buildDependencies = self.callPackage ./lib/build-dependencies.nix { };

    buildKernels = self.callPackage ./lib/build-kernels.nix { };
    buildPackage = self.callPackage ./lib/build-package.nix { };
    buildPythonPackage = self.callPackage ./lib/build-python-package.nix { };
    buildImage = self.callPackage ./lib/build-image.nix { };
    gpuCheck = self.callPackage ./lib/gpu-check.nix { };
    gpuPytest = self.callPackage ./lib/gpu-pytest.nix { };
    gpuTest = self.callPackage ./lib/gpu-test.nix { };
    baseShell = self.callPackage ../shells/base.nix { };
    devShell = self.callPackage ./lib/dev-shell.nix { };
    fhsShell = self.callPackage ../shells/fhs.nix { };
  }
)
