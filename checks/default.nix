scope: flake:
let
  check = file: extra: scope.callPackage file extra;
  packages = import ../nix/packages.nix scope flake;
  cargoArguments = import ./cargo-arguments.nix scope;
in
{
  nix-format = check ./nix-format.nix { };
  nix-lint = check ./nix-lint.nix { };
  pins = check ./pins.nix { };
  rust-format = check ./rust-format.nix { };
  clippy = check ./clippy.nix { inherit cargoArguments; };
  tests = check ./tests.nix { inherit cargoArguments; };
  flake-files = check ./flake-files.nix { inherit cargoArguments; };
  differential = check ./differential.nix { };
  ptxas = check ./ptxas.nix { };
  reproducible = check ./reproducible.nix { inherit (packages) ptx-examples; };
  runpath = check ./runpath.nix { };
  on-cpu = check ./on-cpu.nix { };
  template = check ./template.nix { inherit flake; };
  fhs = check ./fhs.nix { };
  gpu-outcomes = check ./gpu-outcomes.nix { };
  gpu = import ./gpu.nix scope flake;
}
