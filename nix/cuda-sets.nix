# The caller's CUDA set for each pinned release that its nixpkgs has.
pkgs: pins:
let
  inherit (pkgs) lib;
  nameOf = release: "cudaPackages_${lib.replaceStrings [ "." ] [ "_" ] release}";
in
lib.mapAttrs (
  release: _:
  pkgs.${nameOf release}
  or (throw "warpkiln: this nixpkgs has no ${nameOf release}; choose another with `cudaPackages`")
) (lib.filterAttrs (_: pin: pin.inNixpkgs or true) pins.cuda.releases)
