extern "C" __global__ void naive_sgemm(const float *__restrict__ a, const float *__restrict__ b,
                                       float *__restrict__ c, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= n || y >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}

constexpr int TILE = 32;

extern "C" __global__ void __launch_bounds__(TILE * TILE)
    tiled_sgemm(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c, int n) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int i = threadIdx.x, j = threadIdx.y, x = blockIdx.x * TILE + i, y = blockIdx.y * TILE + j;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[j][i] = a[y * n + start + i];
        right[j][i] = b[(start + j) * n + x];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < TILE; k++) sum += left[j][k] * right[k][i];
        __syncthreads();
    }
    c[y * n + x] = sum;
}

// Rust's `fast::rsqrt`. Without -ftz, `rsqrtf` would also spend time on subnormals.
__device__ __forceinline__ float fast_rsqrt(float x) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

extern "C" __global__ void nbody(const float4 *__restrict__ bodies, float4 *__restrict__ accelerations, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 own = bodies[i], sum = make_float4(0, 0, 0, 0);
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
        float inverse = fast_rsqrt(x * x + y * y + z * z + 0.01f);
        float pull = other.w * inverse * inverse * inverse;
        sum.x += x * pull, sum.y += y * pull, sum.z += z * pull;
    }
    accelerations[i] = sum;
}
