# nixpkgs' CUDA set for each pinned release, whether or not `pkgs` allows its licence.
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
) pins.cuda.releases
