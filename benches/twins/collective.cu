#include <cfloat>

constexpr unsigned ALL = 0xffffffff;

// Every thread gets the result.
template <int THREADS, typename T, typename Operator> __device__ T block_reduce(T value, Operator combine) {
    constexpr int WARPS = THREADS / 32;
    __shared__ T totals[WARPS];
    for (int step = 16; step > 0; step /= 2) value = combine(value, __shfl_xor_sync(ALL, value, step));
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = value;
    __syncthreads();
    value = totals[threadIdx.x % WARPS];
    for (int step = WARPS / 2; step > 0; step /= 2) value = combine(value, __shfl_xor_sync(ALL, value, step));
    return value;
}

__device__ unsigned warp_scan(unsigned value) {
    for (int step = 1; step < 32; step *= 2) {
        unsigned earlier = __shfl_up_sync(ALL, value, step);
        if (threadIdx.x % 32 >= step) value += earlier;
    }
    return value;
}

template <int THREADS> __device__ unsigned block_exclusive_scan(unsigned value) {
    __shared__ unsigned totals[32];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    unsigned scanned = warp_scan(value);
    if (lane == 31) totals[warp] = scanned;
    __syncthreads();
    if (warp == 0) totals[lane] = warp_scan(lane < THREADS / 32 ? totals[lane] : 0);
    __syncthreads();
    return scanned - value + (warp > 0 ? totals[warp - 1] : 0);
}

struct Add {
    template <typename T> __device__ T operator()(T a, T b) const { return a + b; }
};

extern "C" __global__ void __launch_bounds__(256) reduction(const float4 *__restrict__ values, float *total, int n) {
    float sum = 0;
    for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) {
        float4 v = values[i];
        sum += v.x + v.y + v.z + v.w;
    }
    sum = block_reduce<256>(sum, Add());
    if (threadIdx.x == 0) atomicAdd(total, sum);
}

extern "C" __global__ void __launch_bounds__(256)
    scan_totals(const uint4 *__restrict__ values, unsigned *__restrict__ totals) {
    uint4 v = values[blockIdx.x * 256 + threadIdx.x];
    unsigned total = block_reduce<256>(v.x + v.y + v.z + v.w, Add());
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

extern "C" __global__ void __launch_bounds__(1024)
    scan_offsets(const unsigned *__restrict__ totals, unsigned *__restrict__ offsets, int n) {
    unsigned carried = 0;
    for (int i = threadIdx.x; i < n; i += 1024) {
        offsets[i] = carried + block_exclusive_scan<1024>(totals[i]);
        carried += block_reduce<1024>(totals[i], Add());
    }
}

extern "C" __global__ void __launch_bounds__(256)
    scan(const uint4 *__restrict__ values, const unsigned *__restrict__ offsets, uint4 *__restrict__ sums) {
    int i = blockIdx.x * 256 + threadIdx.x;
    uint4 v = values[i];
    unsigned offset = offsets[blockIdx.x];
    v.y += v.x, v.z += v.y, v.w += v.z;
    unsigned before = offset + block_exclusive_scan<256>(v.w);
    sums[i] = make_uint4(before + v.x, before + v.y, before + v.z, before + v.w);
}

extern "C" __global__ void __launch_bounds__(256)
    histogram(const unsigned *__restrict__ words, unsigned *counts, int n) {
    __shared__ unsigned own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) {
        unsigned word = words[i];
#pragma unroll
        for (int shift = 0; shift < 32; shift += 8) atomicAdd(&own[word >> shift & 255], 1);
    }
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

extern "C" __global__ void __launch_bounds__(256)
    softmax(const float *__restrict__ input, float *__restrict__ out, int width) {
    input += blockIdx.y * width, out += blockIdx.y * width;
    float largest = -FLT_MAX, sum = 0;
    for (int x = threadIdx.x; x < width; x += 256) largest = fmaxf(largest, input[x]);
    largest = block_reduce<256>(largest, [](float a, float b) { return fmaxf(a, b); });
    for (int x = threadIdx.x; x < width; x += 256) sum += expf(input[x] - largest);
    float scale = 1.0f / block_reduce<256>(sum, Add());
    for (int x = threadIdx.x; x < width; x += 256) out[x] = expf(input[x] - largest) * scale;
}
