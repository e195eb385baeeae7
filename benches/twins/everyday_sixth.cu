KERNEL rotate(IN(float) image, float sine, float cosine, OUT(float) out, int width, int height) {
  int x = index_x(), y = index_y();
  if (x >= width || y >= height) return;
  float dx = x - width / 2, dy = y - height / 2;
  int column = (int)(cosine * dx + sine * dy) + width / 2, row = (int)(cosine * dy - sine * dx) + height / 2;
  out[y * width + x] = column >= 0 && column < width && row >= 0 && row < height ? image[row * width + column] : 0;
}

struct Rgba {
  uint8_t r, g, b, a;
};

__device__ uint8_t mix(uint8_t over, uint8_t under, uint8_t alpha) { return (over * alpha + under * (255 - alpha)) / 255; }

KERNEL overlay(IN(Rgba) top, OUT(Rgba) canvas, int n) {
  int i = index_x();
  if (i >= n) return;
  Rgba over = top[i], under = canvas[i];
  canvas[i] = {mix(over.r, under.r, over.a), mix(over.g, under.g, over.a), mix(over.b, under.b, over.a),
               (uint8_t)max(under.a, over.a)};
}

KERNEL grey_scott(IN(float2) now, float feed, float kill, OUT(float2) next, int width, int height) {
  int x = index_x(), y = index_y();
  if (x >= width || y >= height) return;
  float2 own = now[y * width + x];
  float2 left = now[y * width + (x + width - 1) % width], right = now[y * width + (x + 1) % width];
  float2 up = now[(y + height - 1) % height * width + x], down = now[(y + 1) % height * width + x];
  float around_u = -4 * own.x + left.x + right.x + up.x + down.x;
  float around_v = -4 * own.y + left.y + right.y + up.y + down.y;
  float reaction = own.x * own.y * own.y;
  next[y * width + x] = make_float2(own.x + 0.2f * around_u - reaction + feed * (1 - own.x),
                                    own.y + 0.1f * around_v + reaction - (feed + kill) * own.y);
}

KERNEL component_size(IN(int) parents, IN(float) sizes, OUT(float) out, int n) {
  int node = index_x();
  if (node >= n) return;
  int root = node;
  while (parents[root] != root) root = parents[root];
  out[node] = logf(sizes[root]);
}

KERNEL diagonal(IN(int) starts, IN(int) columns, IN(float) values, IN(float) r, OUT(float) z, int n) {
  int row = index_x();
  if (row >= n) return;
  float divisor = 1;
  for (int k = starts[row]; k < starts[row + 1]; k++)
    if (columns[k] == row) {
      divisor = values[k];
      break;
    }
  z[row] = r[row] / divisor;
}

KERNEL deposit(IN(float) positions, int n, IN(float) charges, float *density, int) {
  int i = index_x();
  if (i >= n) return;
  int cell = positions[i];
  float share = positions[i] - cell;
  atomicAdd(&density[cell], charges[i] * (1 - share));
  atomicAdd(&density[cell + 1], charges[i] * share);
}

__device__ float present_value(float coupon, float rate, int years) {
  float discount = 1 / (1 + rate), value = 100;
  for (int year = 0; year < years; year++) value = (value + coupon) * discount;
  return value;
}

KERNEL implied_rate(IN(float) prices, IN(float) coupons, int years, OUT(float) rates, int n) {
  int i = index_x();
  if (i >= n) return;
  float low = -0.05f, high = 0.5f;
  while (high - low > 1e-4f) {
    float middle = 0.5f * (low + high);
    if (present_value(coupons[i], middle, years) > prices[i]) low = middle;
    else high = middle;
  }
  rates[i] = low;
}

KERNEL parse_fields(IN(uint8_t) text, int width, OUT(unsigned) numbers, int n) {
  int i = index_x();
  if (i >= n) return;
  unsigned number = 0;
  for (int k = 0; k < width; k++) {
    uint8_t c = text[i * width + k];
    if (c < '0' || c > '9') break;
    number = 10 * number + (c - '0');
  }
  numbers[i] = number;
}

KERNEL cross_entropy(IN(float) logits, IN(int) labels, int classes, OUT(float) losses, int n) {
  int sample = index_x();
  if (sample >= n) return;
  const float *row = logits + sample * classes;
  float most = -INFINITY, total = 0;
  for (int k = 0; k < classes; k++) most = fmaxf(most, row[k]);
  for (int k = 0; k < classes; k++) total += expf(row[k] - most);
  losses[sample] = logf(total) + most - row[labels[sample]];
}

KERNEL dequantise(IN(uint8_t) packed, IN(__half) scales, OUT(__half) weights, int n) {
  int i = index_x();
  if (i >= n) return;
  uint8_t byte = packed[i / 2];
  int level = i % 2 == 0 ? byte & 15 : byte >> 4;
  weights[i] = __float2half((level - 8.0f) * __half2float(scales[i / 64]));
}
