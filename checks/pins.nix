# nixpkgs has exactly the CUDA versions that `warpkiln setup` installs, so both give the same PTX.
{
  lib,
  cudaSets,
  pins,
  runCommand,
}:
runCommand "pins" { } ''
  diff <(echo ${
    toString (lib.mapAttrsToList (release: _: pins.cuda.releases.${release}.version) cudaSets)
  }) \
    <(echo ${toString (lib.mapAttrsToList (_: set: set.cuda_nvcc.version) cudaSets)})
  touch $out
''
