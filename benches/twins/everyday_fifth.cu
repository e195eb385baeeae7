KERNEL mipmap(IN(uint8_t) image, OUT(uint8_t) out, int width, int height) {
  int x = index_x(), y = index_y(), row = 8 * width;
  if (x >= width || y >= height) return;
  const uint8_t *corner = image + 2 * y * row + 8 * x;
  for (int c = 0; c < 4; c++)
    out[4 * (y * width + x) + c] = (corner[c] + corner[4 + c] + corner[row + c] + corner[row + 4 + c]) / 4;
}

KERNEL jacobi(IN(float) u, IN(float) source, OUT(float) next, int width, int height) {
  int x = index_x(), y = index_y(), i = y * width + x;
  if (x >= width || y >= height) return;
  if (x == 0 || y == 0 || x == width - 1 || y == height - 1) next[i] = u[i];
  else next[i] = 0.25f * (u[i - 1] + u[i + 1] + u[i - width] + u[i + width] - source[i]);
}

KERNEL frontier(IN(int) starts, IN(int) sources, IN(int) levels, int level, OUT(int) next, int n) {
  int node = index_x();
  if (node >= n) return;
  int own = levels[node];
  if (own < 0)
    for (int edge = starts[node]; edge < starts[node + 1]; edge++)
      if (levels[sources[edge]] == level) {
        own = level + 1;
        break;
      }
  next[node] = own;
}

KERNEL coo_product(IN(int) rows, IN(int) columns, IN(float) values, int n, IN(float) x, float *y, int) {
  int i = index_x();
  if (i < n) atomicAdd(&y[rows[i]], values[i] * x[columns[i]]);
}

KERNEL lennard_jones(IN(float3) positions, IN(int) near, int each, float cutoff, OUT(float) energies, int n) {
  int i = index_x();
  if (i >= n) return;
  float3 own = positions[i];
  float sum = 0;
  for (int k = 0; k < each; k++) {
    float3 other = positions[near[i * each + k]];
    float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
    float squared = dx * dx + dy * dy + dz * dz + 0.5f;
    if (squared < cutoff) {
      float sixth = 1 / (squared * squared * squared);
      sum += 4 * sixth * (sixth - 1);
    }
  }
  energies[i] = sum;
}

KERNEL knock_out(IN(unsigned) seeds, int days, float barrier, OUT(float) payoffs, int n) {
  int path = index_x();
  if (path >= n) return;
  unsigned state = seeds[path];
  float price = 100;
  for (int day = 0; day < days; day++) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    price *= state & 1 ? 0.99f : 1.01f;
    if (price <= barrier) {
      payoffs[path] = 0;
      return;
    }
  }
  payoffs[path] = fmaxf(price - 100, 0);
}

KERNEL yield_curve(IN(float) terms, int count, IN(float) rates, IN(float) maturities, OUT(float) yields, int n) {
  int i = index_x();
  if (i >= n) return;
  float t = maturities[i];
  int k = 0;
  while (k < count && terms[k] <= t) k++;
  if (k == 0) yields[i] = rates[0];
  else if (k == count) yields[i] = rates[count - 1];
  else yields[i] = rates[k - 1] + (t - terms[k - 1]) / (terms[k] - terms[k - 1]) * (rates[k] - rates[k - 1]);
}

__device__ bool is_lower(uint8_t c) { return c >= 'a' && c <= 'z'; }
__device__ bool is_upper(uint8_t c) { return c >= 'A' && c <= 'Z'; }

KERNEL title_case(IN(uint8_t) text, OUT(uint8_t) out, int n) {
  int i = index_x();
  if (i >= n) return;
  uint8_t c = text[i];
  bool starts_word = i == 0 || !(is_lower(text[i - 1]) || is_upper(text[i - 1]));
  out[i] = starts_word ? (is_lower(c) ? c - 32 : c) : (is_upper(c) ? c + 32 : c);
}

struct Weight {
  float value, mean, variance;
};

KERNEL adam(IN(float) gradients, float rate, OUT(Weight) weights, int n) {
  int i = index_x();
  if (i >= n) return;
  float gradient = gradients[i];
  Weight w = weights[i];
  w.mean = 0.9f * w.mean + 0.1f * gradient;
  w.variance = 0.999f * w.variance + 0.001f * gradient * gradient;
  w.value -= rate * w.mean / (sqrtf(w.variance) + 1e-8f);
  weights[i] = w;
}

KERNEL depthwise(IN(float) input, IN(float) filters, int length, int taps, OUT(float) out, int n) {
  int i = index_x();
  if (i >= n) return;
  int channel = i / length, t = i % length;
  float sum = 0;
  for (int k = 0; k < taps; k++) sum += filters[channel * taps + k] * input[channel * (length + taps - 1) + t + k];
  out[i] = fmaxf(sum, 0);
}
