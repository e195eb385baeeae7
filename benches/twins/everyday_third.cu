KERNEL sobel(IN(uint8_t) image, OUT(float) edges, int width, int height) {
  int x = index_x(), y = index_y();
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  auto at = [&](int dx, int dy) { return (float)image[(y + dy) * width + x + dx]; };
  float across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
  float down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
  edges[y * width + x] = sqrtf(across * across + down * down);
}

KERNEL wave(IN(float) now, float speed, OUT(float) before, int n) {
  int i = index_x();
  if (i >= n) return;
  float left = now[i == 0 ? n - 1 : i - 1], right = now[i + 1 == n ? 0 : i + 1];
  before[i] = 2 * now[i] - before[i] + speed * (left - 2 * now[i] + right);
}

KERNEL relax(IN(int) starts, IN(int) targets, IN(unsigned) weights, IN(unsigned) distances, OUT(unsigned) next,
             int count) {
  int node = index_x();
  if (node >= count) return;
  unsigned best = distances[node];
  for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
    unsigned sum = distances[targets[edge]] + weights[edge];
    best = min(best, sum < weights[edge] ? UINT32_MAX : sum);
  }
  next[node] = best;
}

KERNEL ell_product(IN(int) columns, IN(float) values, int per_row, IN(float) x, OUT(float) y, int rows) {
  int row = index_x();
  if (row >= rows) return;
  float sum = 0;
  for (int k = 0; k < per_row; k++) {
    int column = columns[k * rows + row];
    if (column >= 0) sum += values[k * rows + row] * x[column];
  }
  y[row] = sum;
}

KERNEL cell_of(IN(float3) positions, unsigned side, OUT(unsigned) cells, int count) {
  int i = index_x();
  if (i >= count) return;
  float3 p = positions[i];
  auto along = [&](float p) { return min((unsigned)((p + 1) * 0.5f * side), side - 1); };
  cells[i] = (along(p.z) * side + along(p.y)) * side + along(p.x);
}

KERNEL drawdown(IN(float) prices, int days, OUT(float) worst, int assets) {
  int asset = index_x();
  if (asset >= assets) return;
  float peak = 0, fall = 0;
  for (int day = 0; day < days; day++) {
    float price = prices[day * assets + asset];
    peak = fmaxf(peak, price);
    fall = fmaxf(fall, peak - price);
  }
  worst[asset] = fall;
}

__device__ const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

KERNEL base64(IN(uint8_t) bytes, OUT(char) text, int count) {
  int i = index_x();
  if (i >= count) return;
  unsigned bits = bytes[3 * i] << 16 | bytes[3 * i + 1] << 8 | bytes[3 * i + 2];
  for (int k = 0; k < 4; k++) text[4 * i + k] = BASE64[bits >> (18 - 6 * k) & 63];
}

KERNEL embed(IN(int) tokens, IN(float) table, int width, OUT(float) out, int count) {
  int i = index_x();
  if (i < count) out[i] = table[tokens[i / width] * width + i % width];
}

KERNEL bias_activate(IN(float) bias, int kind, OUT(float) values, int width, int height) {
  int x = index_x(), y = index_y();
  if (x >= width || y >= height) return;
  float sum = values[y * width + x] + bias[x];
  values[y * width + x] = kind == 0 ? fmaxf(sum, 0) : kind == 1 ? 1 / (1 + expf(-sum)) : sum;
}

KERNEL count_peaks(IN(float) samples, int length, unsigned *total, int) {
  __shared__ unsigned of_warps[32];
  unsigned count = 0;
  for (int i = index_x(); i < length - 2; i += gridDim.x * blockDim.x)
    count += samples[i + 1] > samples[i] && samples[i + 1] > samples[i + 2];
  for (int gap = 16; gap > 0; gap /= 2) count += __shfl_down_sync(~0u, count, gap);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = count;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < blockDim.x / 32; warp++) count += of_warps[warp];
    atomicAdd(total, count);
  }
}
