# Every output of the template, with this flake as its input.
{
  flake,
  linkFarm,
  stdenv,
}:
let
  inherit (stdenv.hostPlatform) system;
  template = (import ../templates/default/flake.nix).outputs {
    inherit (flake.inputs) nixpkgs;
    self = template;
    warpkiln = flake;
  };
in
linkFarm "template" (
  template.packages.${system}
  // template.checks.${system}
  // {
    shell = template.devShells.${system}.default;
  }
)
