// saxpy through cuBLAS and the shared CUDA runtime: the program that fails when the toolkit's stub
// comes before the driver. Build it with `nvcc --cudart shared saxpy.cu -lcublas`.
#include <cstdio>
#include <cstdlib>
#include <cublas_v2.h>
#include <cuda_runtime.h>

static void require(bool holds, const char *what) {
  if (!holds) {
    std::fprintf(stderr, "%s\n", what);
    std::exit(1);
  }
}

static void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

int main() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  std::printf("Driver version: %d\n", driver);

  float a = 2, host[] = {1, 2, 10, 20}, *device;
  check(cudaMalloc(&device, sizeof host));
  check(cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice));
  cublasHandle_t blas;
  require(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "cuBLAS does not start");
  require(cublasSaxpy(blas, 2, &a, device, 1, device + 2, 1) == CUBLAS_STATUS_SUCCESS, "saxpy failed");
  check(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost));
  require(host[2] == 12 && host[3] == 24, "wrong answer");
  std::printf("saxpy: %g %g\n", host[2], host[3]);
}
