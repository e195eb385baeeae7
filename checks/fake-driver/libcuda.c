/* Enough of a driver for the vecadd example, which it computes on the CPU. With NO_DEVICE it has no
 * GPU, with WRONG it gets one element wrong, and with IDLE a launch of any kernel does nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SUCCEEDS(name) int name(void) { return 0; }
#define GIVES(name, type, value) int name(type *result) { *result = value; return 0; }

#ifdef NO_DEVICE
int cuInit(void) { return 100; }
#else
SUCCEEDS(cuInit)
#endif
GIVES(cuDriverGetVersion, int, 13000)
GIVES(cuDeviceGetCount, int, 1)
GIVES(cuDeviceGet, int, 0)
GIVES(cuDeviceGetAttribute, int, 9)
GIVES(cuDevicePrimaryCtxRetain, long, 1)
GIVES(cuModuleLoadDataEx, long, 1)
GIVES(cuModuleGetFunction, long, 1)
GIVES(cuStreamCreateWithPriority, long, 1)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuDevicePrimaryCtxSetFlags_v2)
SUCCEEDS(cuStreamSynchronize)

int cuDeviceGetName(char *name, int room) { return snprintf(name, room, "Fake GPU") < 0; }
int cuMemAlloc_v2(void **memory, size_t size) { return !(*memory = malloc(size)); }
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t size) { return !memcpy(to, from, size); }
int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t size) { return !memcpy(to, from, size); }
int cuMemsetD8Async(void *to, unsigned char value, size_t size) { return !memset(to, value, size); }
int cuOccupancyMaxPotentialBlockSize(int *blocks, int *threads) { return !(*blocks = *threads = 256); }

int cuLaunchKernel(void *function, int gx, int gy, int gz, int bx, int by, int bz, int shared,
                   void *stream, void **params) {
#ifdef IDLE
  return 0;
#endif
  float *a = *(float **)params[0], *b = *(float **)params[2], *sum = *(float **)params[4];
  for (size_t i = 0; i < *(size_t *)params[1]; i++) sum[i] = a[i] + b[i];
#ifdef WRONG
  sum[77] += 1;
#endif
  return 0;
}
