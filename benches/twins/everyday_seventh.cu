KERNEL tone_curve(IN(uint8_t) image, IN(uint8_t) curve, OUT(uint8_t) out, int n) {
  int i = index_x();
  if (i < n) out[i] = curve[image[i]];
}

KERNEL demosaic(IN(float) raw, OUT(float) green, int width, int height) {
  int x = index_x(), y = index_y();
  if (x >= width || y >= height) return;
  if (x % 2 != y % 2) {
    green[y * width + x] = raw[y * width + x];
  } else {
    float across = raw[y * width + max(x - 1, 0)] + raw[y * width + min(x + 1, width - 1)];
    green[y * width + x] = 0.25f * (across + raw[max(y - 1, 0) * width + x] + raw[min(y + 1, height - 1) * width + x]);
  }
}

KERNEL median_of_three(IN(float) signal, OUT(float) out, int n) {
  int i = index_x();
  if (i >= n - 2) return;
  float a = signal[i], b = signal[i + 1], c = signal[i + 2];
  out[i] = fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
}

KERNEL triangles(IN(int) starts, IN(int) targets, IN(int2) edges, OUT(int) counts, int n) {
  int edge = index_x();
  if (edge >= n) return;
  int2 ends = edges[edge];
  int i = starts[ends.x], i_end = starts[ends.x + 1], j = starts[ends.y], j_end = starts[ends.y + 1], shared = 0;
  while (i < i_end && j < j_end) {
    if (targets[i] < targets[j]) i++;
    else if (targets[i] > targets[j]) j++;
    else i++, j++, shared++;
  }
  counts[edge] = shared;
}

KERNEL row_norms(IN(int) starts, IN(float) values, OUT(float) norms, int n) {
  int row = index_x();
  if (row >= n) return;
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * values[k];
  norms[row] = sqrtf(sum);
}

KERNEL attract(IN(float3) positions, IN(float4) wells, int count, float dt, OUT(float3) velocities, int n) {
  int i = index_x();
  if (i >= n) return;
  float3 position = positions[i], velocity = velocities[i];
  for (int k = 0; k < count; k++) {
    float4 well = wells[k];
    float dx = well.x - position.x, dy = well.y - position.y, dz = well.z - position.z;
    float square = 0.01f + dx * dx + dy * dy + dz * dz, pull = dt * well.w / (square * sqrtf(square));
    velocity.x += pull * dx, velocity.y += pull * dy, velocity.z += pull * dz;
  }
  velocities[i] = velocity;
}

KERNEL volatility(IN(float) prices, int days, OUT(float) out, int n) {
  int day = index_x();
  if (day >= n) return;
  float sum = 0;
  for (int k = 0; k < days; k++) {
    float each = prices[day + k + 1] / prices[day + k] - 1;
    sum += each * each;
  }
  out[day] = sqrtf(sum / days);
}

KERNEL mismatches(IN(uint8_t) reads, IN(uint8_t) reference, int length, OUT(int) counts, int n) {
  int i = index_x();
  if (i >= n) return;
  int count = 0;
  for (int k = 0; k < length; k++) count += reads[i * length + k] != reference[k];
  counts[i] = count;
}

KERNEL dense(IN(float) x, IN(float) weights, IN(float) biases, int inputs, OUT(float) out, int units, int samples) {
  int unit = index_x(), sample = index_y();
  if (unit >= units || sample >= samples) return;
  float sum = biases[unit];
  for (int k = 0; k < inputs; k++) sum += x[sample * inputs + k] * weights[k * units + unit];
  out[sample * units + unit] = fmaxf(sum, 0);
}

KERNEL to_planes(IN(uint8_t) pixels, IN(float) means, IN(float) scales, OUT(float) planes, int n) {
  int i = index_x(), area = n / 3;
  if (i >= n) return;
  int channel = i / area, pixel = i % area;
  planes[i] = (pixels[3 * pixel + channel] - means[channel]) * scales[channel];
}
