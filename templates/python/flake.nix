{
  description = "GPU kernels in Rust, as a Python package";

  inputs = {
    warpkiln.url = "path:/set-this-to-the-address-of-warpkiln";
    nixpkgs.follows = "warpkiln/nixpkgs";
  };

  outputs =
    {
      self,
      nixpkgs,
      warpkiln,
    }:
    let
      inherit (nixpkgs) lib;
      perSystem =
        outputOf:
        lib.genAttrs [ "x86_64-linux" "aarch64-linux" ] (
          system:
          let
            pkgs = import nixpkgs {
              inherit system;
              # NVIDIA's compiler is unfree: https://docs.nvidia.com/cuda/eula/
              config.allowUnfreePredicate = warpkiln.lib.isCuda;
            };
          in
          outputOf pkgs (warpkiln.lib.mkLib pkgs) self.packages.${system}.default
        );
    in
    {
      packages = perSystem (
        _: kiln: _: {
          default = kiln.buildPythonPackage { src = ./.; };
        }
      );
      devShells = perSystem (
        pkgs: kiln: _: {
          default = kiln.devShell {
            packages = [
              pkgs.maturin
              pkgs.python3
            ];
          };
        }
      );
      # Building the package runs its tests on the CPU. `kiln.gpuPytest` runs them where there is a GPU.
      checks = perSystem (_: _: package: { inherit package; });
    };
}
