use cuda_std::{
    atomic::{AtomicU32, Ordering::Relaxed},
    prelude::*,
    shared,
};

const BINOMIAL: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];

#[kernel]
pub fn blur(image: &[f32], out: Output2d<f32>) {
    let (width, height) = (out.width() as i32, out.height() as i32);
    for ((x, y), out) in out {
        let mut sum = 0.0;
        for dy in -2..=2 {
            for dx in -2..=2 {
                let column = (x as i32 + dx).clamp(0, width - 1);
                let row = (y as i32 + dy).clamp(0, height - 1);
                let weight = BINOMIAL[(dy + 2) as usize] * BINOMIAL[(dx + 2) as usize];
                sum += weight * image[(row * width + column) as usize];
            }
        }
        *out = sum;
    }
}

#[kernel]
pub fn heat(u: &[f32], n: usize, rate: f32, out: Output<f32>) {
    for (i, out) in out {
        let (x, y, z) = (i % n, i / n % n, i / (n * n));
        if x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1 {
            *out = u[i];
            continue;
        }
        let around = u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n];
        *out = u[i] + rate * (around - 6.0 * u[i]);
    }
}

/// Sorts each run of 256 keys.
#[kernel]
pub fn bitonic(keys: &[u32], mut out: Output<u32>) {
    let (tile, t) = (shared![u32; 256], thread::thread_idx_x() as usize);
    tile.set(t, keys[thread::index_1d() as usize]);
    thread::sync_threads();
    for level in 1..=8 {
        let size = 1 << level;
        let mut gap = size / 2;
        while gap > 0 {
            let other = t ^ gap;
            if other > t {
                let (a, b) = (tile.get(t), tile.get(other));
                if (a > b) == (t & size == 0) {
                    tile.set(t, b);
                    tile.set(other, a);
                }
            }
            thread::sync_threads();
            gap /= 2;
        }
    }
    if let Some((_, out)) = out.own() {
        *out = tile.get(t);
    }
}

#[kernel]
pub fn springs(positions: &[f32], neighbours: &[u32], degree: usize, forces: Output<[f32; 3]>) {
    for (i, force) in forces {
        let mut total = [0.0; 3];
        for k in 0..degree {
            let j = neighbours[i * degree + k] as usize;
            for c in 0..3 {
                total[c] += positions[3 * j + c] - positions[3 * i + c];
            }
        }
        *force = total;
    }
}

#[kernel]
pub fn resize(source: &[f32], width: usize, height: usize, out: Output2d<f32>) {
    let scale_x = width as f32 / out.width() as f32;
    let scale_y = height as f32 / out.height() as f32;
    for ((x, y), out) in out {
        let (u, v) = (x as f32 * scale_x, y as f32 * scale_y);
        let (x0, y0) = (u as usize, v as usize);
        let (x1, y1) = ((x0 + 1).min(width - 1), (y0 + 1).min(height - 1));
        let (s, t) = (u - x0 as f32, v - y0 as f32);
        let top = source[y0 * width + x0] * (1.0 - s) + source[y0 * width + x1] * s;
        let bottom = source[y1 * width + x0] * (1.0 - s) + source[y1 * width + x1] * s;
        *out = top * (1.0 - t) + bottom * t;
    }
}

#[kernel]
pub fn leaky_residual(x: &[f32], skip: &[f32], slope: f32, out: Output<f32>) {
    for (i, out) in out {
        let sum = x[i] + skip[i];
        *out = if sum > 0.0 { sum } else { slope * sum };
    }
}

#[kernel]
pub fn divisors(numbers: &[u32], limit: u32, counts: Output<u32>) {
    for (i, count) in counts {
        *count = (1..=limit).filter(|d| numbers[i].is_multiple_of(*d)).count() as u32;
    }
}

#[kernel]
pub fn layer_scale(x: &[f16], gains: &[f16], means: &[f32], out: Output<f16>) {
    let columns = gains.len();
    for (i, out) in out {
        let centred = x[i].to_f32() - means[i / columns];
        *out = f16::from_f32(centred * gains[i % columns].to_f32());
    }
}

#[kernel]
pub fn moving_average(prices: &[f32], window: usize, out: Output<f32>) {
    for (i, out) in out {
        *out = prices[i..i + window].iter().sum::<f32>() / window as f32;
    }
}

#[kernel]
pub fn count_matches(text: &[u8], pattern: &[u8], count: &[AtomicU32]) {
    let i = thread::index_1d() as usize;
    if i + pattern.len() <= text.len() && text[i..].iter().zip(pattern).all(|(a, b)| a == b) {
        count[0].fetch_add(1, Relaxed);
    }
}
