__constant__ float BINOMIAL[5] = {0.0625f, 0.25f, 0.375f, 0.25f, 0.0625f};

KERNEL blur(IN(float) image, OUT(float) out, int width, int height) {
  int x = index_x(), y = index_y();
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++) {
      int column = min(max(x + dx, 0), width - 1), row = min(max(y + dy, 0), height - 1);
      sum += BINOMIAL[dy + 2] * BINOMIAL[dx + 2] * image[row * width + column];
    }
  out[y * width + x] = sum;
}

KERNEL heat(IN(float) u, int n, float rate, OUT(float) out, int count) {
  int i = index_x();
  if (i >= count) return;
  int x = i % n, y = i / n % n, z = i / (n * n);
  if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) {
    out[i] = u[i];
    return;
  }
  float around = u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n];
  out[i] = u[i] + rate * (around - 6.0f * u[i]);
}

KERNEL bitonic(IN(unsigned) keys, OUT(unsigned) out, int count) {
  __shared__ unsigned tile[256];
  int t = threadIdx.x, i = index_x();
  tile[t] = keys[i];
  __syncthreads();
  for (int level = 1; level <= 8; level++) {
    int size = 1 << level;
    for (int gap = size / 2; gap > 0; gap /= 2) {
      int other = t ^ gap;
      if (other > t) {
        unsigned a = tile[t], b = tile[other];
        if ((a > b) == ((t & size) == 0)) {
          tile[t] = b;
          tile[other] = a;
        }
      }
      __syncthreads();
    }
  }
  if (i < count) out[i] = tile[t];
}

KERNEL springs(IN(float) positions, IN(int) neighbours, int degree, OUT(float) forces, int count) {
  int i = index_x();
  if (i >= count) return;
  float total[3] = {0, 0, 0};
  for (int k = 0; k < degree; k++) {
    int j = neighbours[i * degree + k];
    for (int c = 0; c < 3; c++) total[c] += positions[3 * j + c] - positions[3 * i + c];
  }
  for (int c = 0; c < 3; c++) forces[3 * i + c] = total[c];
}

KERNEL resize(IN(float) source, int width, int height, OUT(float) out, int out_width, int out_height) {
  int x = index_x(), y = index_y();
  if (x >= out_width || y >= out_height) return;
  float u = x * ((float)width / out_width), v = y * ((float)height / out_height);
  int x0 = u, y0 = v, x1 = min(x0 + 1, width - 1), y1 = min(y0 + 1, height - 1);
  float s = u - x0, t = v - y0;
  float top = source[y0 * width + x0] * (1 - s) + source[y0 * width + x1] * s;
  float bottom = source[y1 * width + x0] * (1 - s) + source[y1 * width + x1] * s;
  out[y * out_width + x] = top * (1 - t) + bottom * t;
}

KERNEL leaky_residual(IN(float) x, IN(float) skip, float slope, OUT(float) out, int count) {
  int i = index_x();
  if (i >= count) return;
  float sum = x[i] + skip[i];
  out[i] = sum > 0 ? sum : slope * sum;
}

KERNEL divisors(IN(unsigned) numbers, unsigned limit, OUT(unsigned) counts, int count) {
  int i = index_x();
  if (i >= count) return;
  unsigned found = 0;
  for (unsigned d = 1; d <= limit; d++) found += numbers[i] % d == 0;
  counts[i] = found;
}

KERNEL layer_scale(IN(__half) x, IN(__half) gains, int columns, IN(float) means, OUT(__half) out, int count) {
  int i = index_x();
  if (i >= count) return;
  float centred = __half2float(x[i]) - means[i / columns];
  out[i] = __float2half(centred * __half2float(gains[i % columns]));
}

KERNEL moving_average(IN(float) prices, int window, OUT(float) out, int count) {
  int i = index_x();
  if (i >= count) return;
  float sum = 0;
  for (int k = 0; k < window; k++) sum += prices[i + k];
  out[i] = sum / window;
}

KERNEL count_matches(IN(char) text, int length, IN(char) pattern, int pattern_length, unsigned *count, int) {
  int i = index_x();
  if (i + pattern_length > length) return;
  for (int k = 0; k < pattern_length; k++)
    if (text[i + k] != pattern[k]) return;
  atomicAdd(count, 1);
}
