# The template's outputs for this system, with this flake as its input.
{
  lib,
  flake,
  stdenv,
}:
let
  outputs = (import ../templates/default/flake.nix).outputs {
    inherit (flake.inputs) nixpkgs;
    self = outputs;
    warpkiln = flake;
  };
in
lib.mapAttrs (_: output: output.${stdenv.hostPlatform.system}) outputs
