KERNEL erode(IN(uint8_t) image, OUT(uint8_t) out, int width, int height) {
  int x = index_x(), y = index_y();
  if (x >= width || y >= height) return;
  int darkest = 255;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) {
      int row = min(max(y + dy, 0), height - 1), column = min(max(x + dx, 0), width - 1);
      darkest = min(darkest, (int)image[row * width + column]);
    }
  out[y * width + x] = darkest;
}

KERNEL upwind(IN(float) density, IN(float) velocity, float step, OUT(float) next, int n) {
  int i = index_x();
  if (i >= n) return;
  int from = velocity[i] > 0.0f ? max(i - 1, 0) : min(i + 1, n - 1);
  next[i] = density[i] - step * fabsf(velocity[i]) * (density[i] - density[from]);
}

KERNEL lowest_label(IN(int) starts, IN(int) targets, IN(unsigned) labels, OUT(unsigned) next, int n) {
  int node = index_x();
  if (node >= n) return;
  unsigned lowest = labels[node];
  for (int edge = starts[node]; edge < starts[node + 1]; edge++) lowest = min(lowest, labels[targets[edge]]);
  next[node] = lowest;
}

KERNEL band_product(IN(float) diagonals, IN(float) x, OUT(float) y, int n) {
  int i = index_x();
  if (i >= n) return;
  float sum = 0.0f;
  for (int d = 0; d < 5; d++) {
    int j = i + d - 2;
    if (j >= 0 && j < n) sum += diagonals[d * n + i] * x[j];
  }
  y[i] = sum;
}

struct Disc {
  float x, y, radius;
};

KERNEL overlaps(IN(Disc) discs, IN(Disc) obstacles, int obstacle_count, OUT(unsigned) counts, int n) {
  int i = index_x();
  if (i >= n) return;
  Disc own = discs[i];
  unsigned count = 0;
  for (int k = 0; k < obstacle_count; k++) {
    float dx = own.x - obstacles[k].x, dy = own.y - obstacles[k].y, reach = own.radius + obstacles[k].radius;
    if (dx * dx + dy * dy < reach * reach) count++;
  }
  counts[i] = count;
}

KERNEL bond_price(IN(float) coupons, IN(float) rates, int years, OUT(float) prices, int n) {
  int i = index_x();
  if (i >= n) return;
  float each_year = 1.0f / (1.0f + rates[i]), discount = 1.0f, sum = 0.0f;
  for (int year = 1; year <= years; year++) {
    discount *= each_year;
    sum += coupons[i] * discount;
  }
  prices[i] = sum + 100.0f * discount;
}

KERNEL hash_records(IN(uint8_t) text, int length, OUT(unsigned) hashes, int n) {
  int i = index_x();
  if (i >= n) return;
  unsigned hash = 0x811c9dc5;
  for (int k = 0; k < length; k++) hash = (hash ^ text[i * length + k]) * 0x01000193;
  hashes[i] = hash;
}

KERNEL batch_norm(IN(float) x, IN(float) means, int channels, IN(float) variances, int area, OUT(float) y, int n) {
  int i = index_x();
  if (i >= n) return;
  int channel = i / area % channels;
  y[i] = (x[i] - means[channel]) / sqrtf(variances[channel] + 1e-5f);
}

KERNEL best_class(IN(float) scores, int classes, OUT(unsigned) best, int n) {
  int sample = index_x();
  if (sample >= n) return;
  int winner = 0;
  float highest = -INFINITY;
  for (int k = 0; k < classes; k++) {
    float score = scores[sample * classes + k];
    if (score > highest) {
      winner = k;
      highest = score;
    }
  }
  best[sample] = winner;
}

KERNEL in_degrees(IN(unsigned) edges, int n, unsigned *degrees, int nodes) {
  int i = index_x();
  if (i >= n) return;
  unsigned from = edges[2 * i], to = edges[2 * i + 1];
  if (from != to) atomicAdd(&degrees[to], 1);
}
