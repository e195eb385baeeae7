KERNEL grey(IN(uint8_t) rgb, OUT(uint8_t) out, int count) {
  int i = index_x();
  if (i < count) out[i] = (rgb[3 * i] * 77 + rgb[3 * i + 1] * 150 + rgb[3 * i + 2] * 29) >> 8;
}

KERNEL life(IN(uint8_t) cells, OUT(uint8_t) next, int width, int height) {
  int x = index_x(), y = index_y();
  if (x >= width || y >= height) return;
  int alive = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) alive += cells[(y + dy + height) % height * width + (x + dx + width) % width];
  int own = cells[y * width + x];
  next[y * width + x] = alive - own == 3 || (own == 1 && alive - own == 2);
}

KERNEL page_rank(IN(int) starts, IN(int) sources, IN(float) ranks, IN(unsigned) degrees, OUT(float) out, int count) {
  int node = index_x();
  if (node >= count) return;
  float incoming = 0;
  for (int e = starts[node]; e < starts[node + 1]; e++) incoming += ranks[sources[e]] / degrees[sources[e]];
  out[node] = 0.15f / count + 0.85f * incoming;
}

struct Particle {
  float position[3], velocity[3];
};

struct World {
  float gravity[3], step, wall, bounce;
};

KERNEL advance(World world, OUT(Particle) particles, int count) {
  int i = index_x();
  if (i >= count) return;
  Particle p = particles[i];
  for (int axis = 0; axis < 3; axis++) {
    p.velocity[axis] += world.gravity[axis] * world.step;
    p.position[axis] += p.velocity[axis] * world.step;
    if (fabsf(p.position[axis]) > world.wall) p.velocity[axis] *= -world.bounce;
  }
  particles[i] = p;
}

__device__ float normal_cdf(float x) {
  float k = 1 / (1 + 0.2316419f * fabsf(x));
  float series = ((((1.3302744f * k - 1.821256f) * k + 1.7814779f) * k - 0.35656378f) * k + 0.31938153f) * k;
  float tail = 0.3989423f * expf(-0.5f * x * x) * series;
  return x > 0 ? 1 - tail : tail;
}

KERNEL black_scholes(IN(float) spots, IN(float) strikes, IN(float) years, float rate, float volatility,
                     OUT(float) calls, int count) {
  int i = index_x();
  if (i >= count) return;
  float spread = volatility * sqrtf(years[i]);
  float d = (logf(spots[i] / strikes[i]) + (rate + 0.5f * volatility * volatility) * years[i]) / spread;
  calls[i] = spots[i] * normal_cdf(d) - strikes[i] * expf(-rate * years[i]) * normal_cdf(d - spread);
}

KERNEL nearest_centre(IN(float) points, IN(float) centres, int length, int dimensions, OUT(int) labels, int count) {
  int i = index_x();
  if (i >= count) return;
  float best = INFINITY;
  int label = 0;
  for (int k = 0; k < length / dimensions; k++) {
    float distance = 0;
    for (int d = 0; d < dimensions; d++) distance += fabsf(points[i * dimensions + d] - centres[k * dimensions + d]);
    if (distance < best) best = distance, label = k;
  }
  labels[i] = label;
}

KERNEL max_pool(IN(__nv_bfloat16) input, int width, int height, OUT(__nv_bfloat16) out, int count) {
  int i = index_x(), columns = width / 2, rows = height / 2;
  if (i >= count) return;
  int x = i % columns, y = i / columns % rows, channel = i / columns / rows;
  float most = -FLT_MAX;
  for (int dy = 0; dy < 2; dy++)
    for (int dx = 0; dx < 2; dx++)
      most = fmaxf(most, __bfloat162float(input[(channel * height + 2 * y + dy) * width + 2 * x + dx]));
  out[i] = __float2bfloat16(most);
}

KERNEL lower_bound(IN(unsigned) sorted, int length, IN(unsigned) keys, OUT(int) places, int count) {
  int i = index_x();
  if (i >= count) return;
  int low = 0, high = length;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < keys[i]) low = middle + 1;
    else high = middle;
  }
  places[i] = low;
}

KERNEL count_kmers(IN(uint8_t) genome, int length, unsigned *counts, int) {
  int start = index_x();
  if (start + 10 > length) return;
  int code = 0;
  for (int k = 0; k < 10; k++) code = code << 2 | (genome[start + k] >> 1 & 3);
  atomicAdd(&counts[code], 1);
}

KERNEL fir(IN(double) signal, IN(double) taps, int length, OUT(double) out, int count) {
  int n = index_x();
  if (n >= count) return;
  double sum = 0;
  for (int k = 0; k < length; k++)
    if (n >= k) sum += taps[k] * signal[n - k];
  out[n] = sum;
}
