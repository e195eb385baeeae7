use cuda_std::{
    atomic::{AtomicU32, Ordering::Relaxed},
    block, grid,
    prelude::*,
};

#[kernel]
pub fn sobel(image: &[u8], edges: Output2d<f32>) {
    let (width, height) = (edges.width(), edges.height());
    for ((x, y), edge) in edges {
        if (1..width - 1).contains(&x) && (1..height - 1).contains(&y) {
            let at = |dx: usize, dy: usize| f32::from(image[(y + dy - 1) * width + x + dx - 1]);
            let across =
                at(2, 0) + 2.0 * at(2, 1) + at(2, 2) - at(0, 0) - 2.0 * at(0, 1) - at(0, 2);
            let down = at(0, 2) + 2.0 * at(1, 2) + at(2, 2) - at(0, 0) - 2.0 * at(1, 0) - at(2, 0);
            *edge = (across * across + down * down).sqrt();
        }
    }
}

#[kernel]
pub fn wave(now: &[f32], speed: f32, before: Output<f32>) {
    let n = now.len();
    for (i, cell) in before {
        let left = now[if i == 0 { n - 1 } else { i - 1 }];
        let right = now[if i + 1 == n { 0 } else { i + 1 }];
        *cell = 2.0 * now[i] - *cell + speed * (left - 2.0 * now[i] + right);
    }
}

#[kernel]
pub fn relax(
    starts: &[u32],
    targets: &[u32],
    weights: &[u32],
    distances: &[u32],
    next: Output<u32>,
) {
    for (node, next) in next {
        let edges = starts[node] as usize..starts[node + 1] as usize;
        let through =
            edges.map(|edge| distances[targets[edge] as usize].saturating_add(weights[edge]));
        *next = through.fold(distances[node], u32::min);
    }
}

/// A sparse matrix in ELLPACK form, with -1 for an empty place.
#[kernel]
pub fn ell_product(columns: &[i32], values: &[f32], per_row: i32, x: &[f32], y: Output<f32>) {
    let rows = y.len();
    for (row, y) in y {
        *y = 0.0;
        for k in 0..per_row as usize {
            let column = columns[k * rows + row];
            if column >= 0 {
                *y += values[k * rows + row] * x[column as usize];
            }
        }
    }
}

#[kernel]
pub fn cell_of(positions: &[[f32; 3]], side: u32, cells: Output<u32>) {
    for (i, cell) in cells {
        let [x, y, z] =
            positions[i].map(|p| (((p + 1.0) * 0.5 * side as f32) as u32).min(side - 1));
        *cell = (z * side + y) * side + x;
    }
}

#[kernel]
pub fn drawdown(prices: &[f32], days: usize, worst: Output<f32>) {
    let assets = worst.len();
    for (asset, worst) in worst {
        let (mut peak, mut fall) = (0.0f32, 0.0f32);
        for price in prices[asset..].iter().step_by(assets).take(days) {
            peak = peak.max(*price);
            fall = fall.max(peak - price);
        }
        *worst = fall;
    }
}

const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

#[kernel]
pub fn base64(bytes: &[u8], text: Output<[u8; 4]>) {
    for (i, letters) in text {
        let bits = u32::from_be_bytes([0, bytes[3 * i], bytes[3 * i + 1], bytes[3 * i + 2]]);
        for (k, letter) in letters.iter_mut().enumerate() {
            *letter = BASE64[(bits >> (18 - 6 * k) & 63) as usize];
        }
    }
}

#[kernel]
pub fn embed(tokens: &[u32], table: &[f32], width: usize, out: Output<f32>) {
    for (i, out) in out {
        *out = table[tokens[i / width] as usize * width + i % width];
    }
}

enum Activation {
    Relu,
    Sigmoid,
    Identity,
}

#[kernel]
pub fn bias_activate(bias: &[f32], kind: u32, values: Output2d<f32>) {
    let activation = match kind {
        0 => Activation::Relu,
        1 => Activation::Sigmoid,
        _ => Activation::Identity,
    };
    for ((column, _), value) in values {
        let sum = *value + bias[column];
        *value = match activation {
            Activation::Relu => sum.max(0.0),
            Activation::Sigmoid => 1.0 / (1.0 + (-sum).exp()),
            Activation::Identity => sum,
        };
    }
}

#[kernel]
pub fn count_peaks(samples: &[f32], total: &[AtomicU32]) {
    let peaks = grid::stride(samples.len() - 2)
        .map(|i| &samples[i..i + 3])
        .filter(|w| w[1] > w[0] && w[1] > w[2]);
    let count = block::reduce(peaks.count() as u32, |a, b| a + b);
    if thread::thread_idx_x() == 0 {
        total[0].fetch_add(count, Relaxed);
    }
}
