#include <cub/block/block_radix_sort.cuh>

// Every thread of a block of 256 calls it, with four keys. The first thread gets the least four.
extern "C" __device__ void sort_in_block(unsigned (&keys)[4]) {
  using Sort = cub::BlockRadixSort<unsigned, 256, 4>;
  __shared__ Sort::TempStorage storage;
  Sort(storage).Sort(keys);
}
