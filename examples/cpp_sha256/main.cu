// A C++ kernel that hashes with Rust's sha2 crate. Thread i hashes the first i bytes of one text.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "expected.h"
#include "sha256.h"

constexpr int kNotRun = 77;  // What test runners take for a skip.
constexpr int kMessages = sizeof kText;

__global__ void hash_prefixes(const uint8_t *text, uint8_t (*digests)[32]) {
  sha256(text, threadIdx.x, &digests[threadIdx.x]);
}

static void require(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    std::exit(1);
  }
}

int main() {
  int gpus = 0;
  if (cudaGetDeviceCount(&gpus) != cudaSuccess || gpus == 0) {
    std::puts("cpp_sha256: not run, since there is no GPU");
    return kNotRun;
  }
  uint8_t *text, (*digests)[32], found[kMessages][32];
  require(cudaMalloc(&text, sizeof kText));
  require(cudaMalloc(&digests, sizeof found));
  require(cudaMemcpy(text, kText, sizeof kText, cudaMemcpyHostToDevice));
  hash_prefixes<<<1, kMessages>>>(text, digests);
  require(cudaGetLastError());
  require(cudaMemcpy(found, digests, sizeof found, cudaMemcpyDeviceToHost));

  for (int i = 0; i < kMessages; i++) {
    char hex[65];
    for (int byte = 0; byte < 32; byte++) std::snprintf(hex + 2 * byte, 3, "%02x", found[i][byte]);
    if (std::strcmp(hex, kDigests[i]) != 0) {
      std::fprintf(stderr, "hash %d is %s, not %s\n", i, hex, kDigests[i]);
      return 1;
    }
  }
  std::printf("cpp_sha256: %d hashes are right\n", kMessages);
}
