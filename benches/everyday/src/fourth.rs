use cuda_std::{
    DeviceData,
    atomic::{AtomicU32, Ordering::Relaxed},
    grid,
    prelude::*,
};

#[kernel]
pub fn erode(image: &[u8], out: Output2d<u8>) {
    let (width, height) = (out.width(), out.height());
    for ((x, y), out) in out {
        let mut darkest = u8::MAX;
        for dy in -1..=1 {
            for dx in -1..=1 {
                let row = (y as i32 + dy).clamp(0, height as i32 - 1) as usize;
                let column = (x as i32 + dx).clamp(0, width as i32 - 1) as usize;
                darkest = darkest.min(image[row * width + column]);
            }
        }
        *out = darkest;
    }
}

#[kernel]
pub fn upwind(density: &[f32], velocity: &[f32], step: f32, next: Output<f32>) {
    let last = density.len() - 1;
    for (i, next) in next {
        let from = if velocity[i] > 0.0 { i.saturating_sub(1) } else { (i + 1).min(last) };
        *next = density[i] - step * velocity[i].abs() * (density[i] - density[from]);
    }
}

#[kernel]
pub fn lowest_label(starts: &[u32], targets: &[u32], labels: &[u32], next: Output<u32>) {
    for (node, next) in next {
        let neighbours = &targets[starts[node] as usize..starts[node + 1] as usize];
        *next = neighbours.iter().map(|&other| labels[other as usize]).fold(labels[node], u32::min);
    }
}

/// A band matrix of five diagonals, stored one after another.
#[kernel]
pub fn band_product(diagonals: &[f32], x: &[f32], y: Output<f32>) {
    let n = y.len();
    for (i, y) in y {
        let mut sum = 0.0;
        for (d, offset) in (-2isize..=2).enumerate() {
            if let Some(&value) = i.checked_add_signed(offset).and_then(|j| x.get(j)) {
                sum += diagonals[d * n + i] * value;
            }
        }
        *y = sum;
    }
}

#[derive(Clone, Copy, DeviceData)]
#[repr(C)]
pub struct Disc {
    x: f32,
    y: f32,
    radius: f32,
}

#[kernel]
pub fn overlaps(discs: &[Disc], obstacles: &[Disc], counts: Output<u32>) {
    for (i, count) in counts {
        let own = discs[i];
        let touches = |other: &&Disc| {
            let (dx, dy, reach) = (own.x - other.x, own.y - other.y, own.radius + other.radius);
            dx * dx + dy * dy < reach * reach
        };
        *count = obstacles.iter().filter(touches).count() as u32;
    }
}

#[kernel]
pub fn bond_price(coupons: &[f32], rates: &[f32], years: u32, prices: Output<f32>) {
    for (i, price) in prices {
        let (each_year, mut discount, mut sum) = (1.0 / (1.0 + rates[i]), 1.0, 0.0);
        for _ in 1..=years {
            discount *= each_year;
            sum += coupons[i] * discount;
        }
        *price = sum + 100.0 * discount;
    }
}

#[kernel]
pub fn hash_records(text: &[u8], length: usize, hashes: Output<u32>) {
    for (i, hash) in hashes {
        let record = &text[i * length..][..length];
        *hash = record.iter().fold(0x811c_9dc5, |hash: u32, &byte| {
            (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
        });
    }
}

#[kernel]
pub fn batch_norm(x: &[f32], means: &[f32], variances: &[f32], area: usize, y: Output<f32>) {
    for (i, y) in y {
        let channel = i / area % means.len();
        *y = (x[i] - means[channel]) / (variances[channel] + 1e-5).sqrt();
    }
}

#[kernel]
pub fn best_class(scores: &[f32], classes: usize, best: Output<u32>) {
    for (sample, best) in best {
        let (mut winner, mut highest) = (0, f32::NEG_INFINITY);
        for (class, &score) in scores[sample * classes..(sample + 1) * classes].iter().enumerate() {
            if score > highest {
                (winner, highest) = (class, score);
            }
        }
        *best = winner as u32;
    }
}

#[kernel]
pub fn in_degrees(edges: &[[u32; 2]], degrees: &[AtomicU32]) {
    for i in grid::stride(edges.len()) {
        let [from, to] = edges[i];
        if from != to {
            degrees[to as usize].fetch_add(1, Relaxed);
        }
    }
}
