# nvcc, the runtime and the chosen libraries as one CUDA_PATH. The stub is there only as lib/stubs/libcuda.so,
# a name that the linker asks for and the loader never does.
{
  lib,
  checked,
  cudaLibraries,
  cudaPackages,
  symlinkJoin,
}:
let
  parts =
    with cudaPackages;
    [
      checked.nvcc
      cuda_cudart
      cccl
    ]
    ++ lib.optional (cudaAtLeast "13.0") cuda_crt
    ++ cudaLibraries cudaPackages;
  outputsOf =
    part:
    map (output: lib.getOutput output part) [
      "bin"
      "include"
      "lib"
    ];
in
symlinkJoin {
  name = "cuda-${cudaPackages.cudaMajorMinorVersion}-merged";
  passthru = { inherit (checked.nvcc) version; };
  paths = lib.unique (lib.concatMap outputsOf parts);
  postBuild = ''
    rm -rf $out/nix-support $out/lib64 $out/lib/libcuda.so* $out/lib/stubs/libcuda.so.*
    ln -s lib $out/lib64
    test -e $out/lib/stubs/libcuda.so
  '';
}
