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
      perSystem =
        outputOf:
        nixpkgs.lib.genAttrs [ "x86_64-linux" "aarch64-linux" ] (
          system:
          outputOf (
            mkScope (
              import nixpkgs {
                inherit system;
                config.allowUnfreePredicate = import ./nix/is-cuda.nix nixpkgs.lib;
              }
            )
          )
        );
    in
    {
      packages = perSystem (scope: import ./nix/packages.nix scope self);
      apps = perSystem (import ./nix/apps.nix);
      devShells = perSystem (import ./shells);
      checks = perSystem (scope: import ./checks scope self);
      formatter = perSystem (scope: scope.callPackage ./nix/formatter.nix { });

      lib.mkLib = pkgs: import ./nix/lib (mkScope pkgs);
      overlays.default = import ./nix/overlay.nix mkScope;
      nixosModules.gpu-runner = ./nix/gpu-runner.nix;
      templates.default = {
        path = ./templates/default;
        description = "A host program and a kernel crate";
      };
    };
}
