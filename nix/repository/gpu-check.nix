# Every example and GPU test, for this revision of the flake. Where there is a GPU, none may skip.
{
  lib,
  cudaPackages,
  flake,
  gpuBundle,
  gpuCheck,
  writeShellScript,
}:
rec {
  program = writeShellScript "gpu-bundle-strict" ''
    PATH=${
      lib.makeBinPath [
        cudaPackages.cuda_gdb
        cudaPackages.cuda_sanitizer_api
      ]
    }:$PATH exec ${gpuBundle}/run --strict "$@"
  '';
  check =
    strict:
    gpuCheck {
      name = "warpkiln-gpu-check";
      command = [ program ];
      revision = flake.rev or flake.narHash;
      inherit strict;
    };
}
