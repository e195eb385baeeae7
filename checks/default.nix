scope:
let
  check = file: extra: scope.callPackage file extra;
  packages = import ../nix/repository/packages.nix scope;
  cargoArguments = removeAttrs (check ./cargo-arguments.nix { }) [
    "override"
    "overrideDerivation"
  ];
  template = check ./template-outputs.nix { };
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
  template = check ./template.nix { inherit template; };
  evaluation = check ./evaluation.nix { };
  other-builders = check ./other-builders.nix { };
  image = check ./image.nix { };
  fhs = check ./fhs.nix { };
  conda = check ./conda.nix { inherit ((import ../shells scope).conda) runner; };
  gpu-outcomes = check ./gpu-outcomes.nix { inherit template; };
  gpu = scope.checkOnGpu.check false;
}
