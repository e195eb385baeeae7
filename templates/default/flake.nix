{
  description = "A GPU program in Rust";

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
          outputOf system (warpkiln.lib.mkLib pkgs)
        );
      src = lib.fileset.toSource {
        root = ./.;
        fileset = lib.fileset.unions [
          ./Cargo.toml
          ./Cargo.lock
          ./src
          (lib.fileset.maybeMissing ./build.rs)
          (lib.fileset.maybeMissing ./examples)
          (lib.fileset.maybeMissing ./tests)
          (lib.fileset.maybeMissing ./.cargo)
        ];
      };
    in
    {
      packages = perSystem (
        _: kiln: rec {
          default = kiln.buildPackage {
            inherit src;
            meta.mainProgram = "app";
          };
          image = kiln.buildImage { package = default; };
        }
      );
      devShells = perSystem (
        _: kiln: {
          default = kiln.devShell { };
        }
      );
      checks = perSystem (
        system: kiln: {
          # Building the package runs its tests too, on the CPU if there is no GPU.
          package = self.packages.${system}.default;
          gpu = kiln.gpuTest {
            inherit src;
            revision = self.rev or "";
          };
        }
      );
    };
}
