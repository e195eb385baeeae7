# shellcheck shell=bash
# What must hold inside an FHS shell. The argument is a CUDA C++ program that uses cuBLAS.
set -euxo pipefail

[[ $(/sbin/ldconfig -p) == *'=> /run/opengl-driver/lib/libcuda.so.1'* ]]
[[ $LD_LIBRARY_PATH == /run/opengl-driver/lib:* && $LD_LIBRARY_PATH != *stubs* ]]
[[ -z $(find "$CUDA_PATH/" -name 'libcuda.so.*') ]]
[[ -z ${CONDA_OVERRIDE_CUDA+set} ]]

nvcc --cudart shared -o saxpy "$1" -lcublas -lcuda
runpath=$(patchelf --print-rpath saxpy)
[[ $runpath == */run/opengl-driver/lib* && $runpath != *stubs* ]]
warpkiln doctor ./saxpy | grep 'the loader would take /run/opengl-driver/lib/libcuda.so.1'
