# nixpkgs' CUDA set for each pinned release that it has, whether or not `pkgs` allows its licence.
pkgs: pins:
let
  inherit (pkgs) lib;
  licensed = import pkgs.path {
    inherit (pkgs.stdenv.hostPlatform) system;
    config.allowUnfreePredicate = import ./is-cuda.nix lib;
  };
in
lib.mapAttrs (
  release: _:
  let
    name = "cudaPackages_${lib.replaceStrings [ "." ] [ "_" ] release}";
  in
  if pkgs.${name}.cuda_nvcc.meta.available then pkgs.${name} else licensed.${name}
) (lib.filterAttrs (_: pin: pin.inNixpkgs or true) pins.cuda.releases)
