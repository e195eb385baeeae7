{
  description = "Warpkiln: NVIDIA GPU kernels in ordinary Rust";

  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";
    crane.url = "github:ipetkov/crane";
    rust-overlay = {
      url = "github:oxalica/rust-overlay";
      inputs.nixpkgs.follows = "nixpkgs";
    };
  };

  outputs =
    {
      self,
      nixpkgs,
      crane,
      rust-overlay,
    }:
    let
      mkScope = import ./nix/scope.nix { inherit crane rust-overlay; };
      isCuda = import ./nix/is-cuda.nix nixpkgs.lib;
      perSystem =
        outputOf:
        nixpkgs.lib.genAttrs [ "x86_64-linux" "aarch64-linux" ] (
          system:
          let
            pkgs = import nixpkgs {
              inherit system;
              # NVIDIA's compiler is unfree: https://docs.nvidia.com/cuda/eula/
              config.allowUnfreePredicate = isCuda;
            };
          in
          outputOf ((mkScope pkgs).overrideScope (import ./nix/repository self))
        );
    in
    {
      packages = perSystem (import ./nix/repository/packages.nix);
      apps = perSystem (import ./nix/repository/apps.nix);
      devShells = perSystem (import ./shells);
      checks = perSystem (import ./checks);
      formatter = perSystem (scope: scope.callPackage ./nix/repository/formatter.nix { });

      lib = {
        inherit isCuda;
        mkLib = pkgs: import ./nix/lib (mkScope pkgs);
      };
      overlays.default = import ./nix/overlay.nix mkScope;
      nixosModules.gpu-runner = import ./nix/gpu-runner.nix mkScope;
      templates.python = {
        path = ./templates/python;
        description = "A Python package with kernels";
        welcomeText = ''
          In flake.nix, set `warpkiln.url` to the address that you gave after `--template`.
          Then try `nix build` and `nix develop`.
        '';
      };
      templates.default = {
        path = ./templates/default;
        description = "A program with its kernels";
        welcomeText = ''
          In flake.nix, set `warpkiln.url` to the address that you gave after `--template`.
          Then try `nix run`, `nix develop` and `nix flake check`.
        '';
      };
    };
}
