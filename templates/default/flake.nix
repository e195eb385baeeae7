{
  description = "A GPU program in Rust";

  inputs = {
    warpkiln.url = "github:warpkiln/warpkiln";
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
          system: outputOf system (warpkiln.lib.mkLib nixpkgs.legacyPackages.${system})
        );
      src = lib.fileset.toSource {
        root = ./.;
        fileset = lib.fileset.unions [
          ./.cargo/config.toml
          ./Cargo.toml
          ./Cargo.lock
          ./build.rs
          ./src
          ./kernels
        ];
      };
    in
    {
      packages = perSystem (
        _: kiln: {
          default = kiln.buildPackage {
            inherit src;
            meta.mainProgram = "app";
          };
          kernels = kiln.buildKernels {
            inherit src;
            kernelCrate = "kernels";
            architectures = [
              "sm_75"
              "sm_90"
            ];
          };
        }
      );
      devShells = perSystem (_: kiln: { default = kiln.devShell { }; });
      checks = perSystem (
        system: kiln: {
          gpu = kiln.gpuCheck {
            command = self.packages.${system}.default;
            revision = self.rev or "";
          };
        }
      );
    };
}
