#include <cub/block/block_radix_sort.cuh>

extern "C" __global__ void __launch_bounds__(256)
    sort_tiles(const unsigned (*__restrict__ keys)[4], size_t length, unsigned (*__restrict__ sorted)[4], size_t room) {
  using Sort = cub::BlockRadixSort<unsigned, 256, 4>;
  __shared__ Sort::TempStorage storage;
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, own[4];
  for (int j = 0; j < 4; j++) own[j] = i < length ? keys[i][j] : ~0u;
  Sort(storage).Sort(own);
  if (i < room) {
    for (int j = 0; j < 4; j++) sorted[i][j] = own[j];
  }
}
