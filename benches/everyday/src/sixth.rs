use cuda_std::{
    DeviceData,
    atomic::{AtomicF32, Ordering::Relaxed},
    prelude::*,
};

/// Turns a picture about its centre, and takes the nearest pixel.
#[kernel]
pub fn rotate(image: &[f32], sin: f32, cos: f32, out: Output2d<f32>) {
    let (width, height) = (out.width() as i32, out.height() as i32);
    for ((x, y), out) in out {
        let (dx, dy) = ((x as i32 - width / 2) as f32, (y as i32 - height / 2) as f32);
        let column = (cos * dx + sin * dy) as i32 + width / 2;
        let row = (cos * dy - sin * dx) as i32 + height / 2;
        *out = if (0..width).contains(&column) && (0..height).contains(&row) {
            image[(row * width + column) as usize]
        } else {
            0.0
        };
    }
}

#[derive(Clone, Copy, DeviceData)]
#[repr(C)]
pub struct Rgba {
    r: u8,
    g: u8,
    b: u8,
    a: u8,
}

fn mix(over: u8, under: u8, alpha: u8) -> u8 {
    ((over as u32 * alpha as u32 + under as u32 * (255 - alpha as u32)) / 255) as u8
}

#[kernel]
pub fn overlay(top: &[Rgba], canvas: Output<Rgba>) {
    for (i, under) in canvas {
        let over = top[i];
        under.r = mix(over.r, under.r, over.a);
        under.g = mix(over.g, under.g, over.a);
        under.b = mix(over.b, under.b, over.a);
        under.a = under.a.max(over.a);
    }
}

/// Reaction and diffusion of two substances, on a torus.
#[kernel]
pub fn grey_scott(now: &[[f32; 2]], feed: f32, kill: f32, next: Output2d<[f32; 2]>) {
    let (width, height) = (next.width(), next.height());
    for ((x, y), next) in next {
        let (left, right) = ((x + width - 1) % width, (x + 1) % width);
        let (up, down) = ((y + height - 1) % height, (y + 1) % height);
        let [u, v] = now[y * width + x];
        let (mut around_u, mut around_v) = (-4.0 * u, -4.0 * v);
        for (column, row) in [(left, y), (right, y), (x, up), (x, down)] {
            around_u += now[row * width + column][0];
            around_v += now[row * width + column][1];
        }
        let reaction = u * v * v;
        *next = [
            u + 0.2 * around_u - reaction + feed * (1.0 - u),
            v + 0.1 * around_v + reaction - (feed + kill) * v,
        ];
    }
}

/// Follows each node of a union-find forest to its root, and gives the logarithm of that tree's size.
#[kernel]
pub fn component_size(parents: &[u32], sizes: &[f32], out: Output<f32>) {
    for (node, out) in out {
        let mut root = node;
        while parents[root] as usize != root {
            root = parents[root] as usize;
        }
        *out = sizes[root].ln();
    }
}

/// Jacobi's preconditioner: divides by a sparse matrix's diagonal, where it has one.
#[kernel]
pub fn diagonal(starts: &[u32], columns: &[u32], values: &[f32], r: &[f32], z: Output<f32>) {
    for (row, z) in z {
        let mut entries = starts[row] as usize..starts[row + 1] as usize;
        *z = match entries.find(|&k| columns[k] as usize == row) {
            Some(k) => r[row] / values[k],
            None => r[row],
        };
    }
}

/// Shares each particle's charge between the two nearest points of a grid.
#[kernel]
pub fn deposit(positions: &[f32], charges: &[f32], density: &[AtomicF32]) {
    let i = thread::index_1d() as usize;
    let Some(&position) = positions.get(i) else { return };
    let cell = position as usize;
    let share = position - cell as f32;
    density[cell].fetch_add(charges[i] * (1.0 - share), Relaxed);
    density[cell + 1].fetch_add(charges[i] * share, Relaxed);
}

fn present_value(coupon: f32, rate: f32, years: u32) -> f32 {
    let discount = 1.0 / (1.0 + rate);
    (0..years).fold(100.0, |value, _| (value + coupon) * discount)
}

/// A bond's yield, by bisection.
#[kernel]
pub fn implied_rate(prices: &[f32], coupons: &[f32], years: u32, rates: Output<f32>) {
    for (i, rate) in rates {
        let (mut low, mut high) = (-0.05f32, 0.5f32);
        while high - low > 1e-4 {
            let middle = 0.5 * (low + high);
            if present_value(coupons[i], middle, years) > prices[i] {
                low = middle;
            } else {
                high = middle;
            }
        }
        *rate = low;
    }
}

#[kernel]
pub fn parse_fields(text: &[u8], width: usize, numbers: Output<u32>) {
    for (i, number) in numbers {
        *number = text[i * width..(i + 1) * width]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .fold(0, |number, byte| 10 * number + u32::from(byte - b'0'));
    }
}

#[kernel]
pub fn cross_entropy(logits: &[f32], labels: &[u32], classes: usize, losses: Output<f32>) {
    for (sample, loss) in losses {
        let row = &logits[sample * classes..][..classes];
        let most = row.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let total: f32 = row.iter().map(|logit| (logit - most).exp()).sum();
        *loss = total.ln() + most - row[labels[sample] as usize];
    }
}

/// Weights of four bits, with a scale for each 64.
#[kernel]
pub fn dequantise(packed: &[u8], scales: &[f16], weights: Output<f16>) {
    for (i, weight) in weights {
        let byte = packed[i / 2];
        let level = if i % 2 == 0 { byte & 15 } else { byte >> 4 };
        *weight = f16::from_f32((level as f32 - 8.0) * scales[i / 64].to_f32());
    }
}
