// The twins of benches/everyday, as a CUDA programmer would first write them.
#include <cfloat>
#include <cstdint>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define KERNEL extern "C" __global__ void
#define IN(type) const type *__restrict__
#define OUT(type) type *__restrict__

__device__ int index_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int index_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

#include "everyday_first.cu"
#include "everyday_second.cu"
#include "everyday_third.cu"
#include "everyday_fourth.cu"
#include "everyday_fifth.cu"
#include "everyday_sixth.cu"
#include "everyday_seventh.cu"
