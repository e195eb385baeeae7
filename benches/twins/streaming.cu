extern "C" __global__ void __launch_bounds__(256)
    transpose(const float4 *__restrict__ input, float4 *__restrict__ out, int width, int height) {
    __shared__ float tile[32][33];
    int i = threadIdx.x, j = threadIdx.y;
    float4 v = input[(blockIdx.x * 32 + j) * width + blockIdx.y * 8 + i];
    tile[j][4 * i] = v.x, tile[j][4 * i + 1] = v.y, tile[j][4 * i + 2] = v.z, tile[j][4 * i + 3] = v.w;
    __syncthreads();
    int x = blockIdx.x * 8 + i, y = blockIdx.y * 32 + j;
    if (x < width && y < height)
        out[y * width + x] = make_float4(tile[4 * i][j], tile[4 * i + 1][j], tile[4 * i + 2][j], tile[4 * i + 3][j]);
}

extern "C" __global__ void stencil(const float *__restrict__ input, float *__restrict__ out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
        int i = y * width + x;
        out[i] = 0.2f * (input[i] + input[i - 1] + input[i + 1] + input[i - width] + input[i + width]);
    }
}

extern "C" __global__ void spmv(const int *__restrict__ starts, const int *__restrict__ columns,
                                const float *__restrict__ values, const float *__restrict__ x,
                                float *__restrict__ y, int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}
