# Enters an FHS shell, with a fake driver to mount.
{ callPackage, fhsShell }:
callPackage ./in-fhs.nix { } "fhs"
  (fhsShell {
    targetPkgs = pkgs: [ pkgs.patchelf ];
    cudaLibraries = cuda: [ cuda.libcublas ];
  }).runner
  { WARPKILN_LIBCUDA = callPackage ./fake-driver { } "RIGHT"; }
  [
    "${./inside-fhs.sh}"
    "${./saxpy.cu}"
  ]
