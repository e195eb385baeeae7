# shellcheck shell=bash
# What must hold inside an FHS shell. The argument is a CUDA C++ program that uses cuBLAS.
set -euxo pipefail

[[ $(/sbin/ldconfig -p) == *'=> /run/opengl-driver/lib/libcuda.so.1'* ]]
[[ $LD_LIBRARY_PATH == /run/opengl-driver/lib && $NIX_LD_LIBRARY_PATH != *cuda* ]]
which git curl make
[[ -z $(find "$CUDA_PATH/" -name 'libcuda.so.*') ]]
[[ -z ${CONDA_OVERRIDE_CUDA+set} ]]

nvcc --cudart shared -o saxpy "$1" -lcublas -lcuda
runpath=$(patchelf --print-rpath saxpy)
[[ $runpath == */run/opengl-driver/lib* && $runpath != *stubs* ]]
[[ $(ldd saxpy) == *'libcublas.so.'*' => /nix/store/'* ]]
warpkiln doctor ./saxpy | grep 'the loader would take /run/opengl-driver/lib/libcuda.so.1'
