use cuda_std::{
    DeviceData,
    atomic::{AtomicU32, Ordering::Relaxed},
    bf16,
    prelude::*,
};

#[kernel]
pub fn grey(rgb: &[u8], out: Output<u8>) {
    for (i, out) in out {
        let pixel = &rgb[3 * i..3 * i + 3];
        let sum: u32 =
            pixel.iter().zip([77, 150, 29]).map(|(&value, weight)| value as u32 * weight).sum();
        *out = (sum >> 8) as u8;
    }
}

#[kernel]
pub fn life(cells: &[u8], next: Output2d<u8>) {
    let (width, height) = (next.width(), next.height());
    for ((x, y), next) in next {
        let mut alive = 0;
        for dy in [height - 1, 0, 1] {
            for dx in [width - 1, 0, 1] {
                alive += cells[(y + dy) % height * width + (x + dx) % width];
            }
        }
        let own = cells[y * width + x];
        *next = matches!((own, alive - own), (1, 2) | (_, 3)) as u8;
    }
}

#[kernel]
pub fn page_rank(
    starts: &[u32],
    sources: &[u32],
    ranks: &[f32],
    degrees: &[u32],
    out: Output<f32>,
) {
    let base = 0.15 / out.len() as f32;
    for (node, out) in out {
        let edges = &sources[starts[node] as usize..starts[node + 1] as usize];
        let incoming: f32 =
            edges.iter().map(|&s| ranks[s as usize] / degrees[s as usize] as f32).sum();
        *out = base + 0.85 * incoming;
    }
}

#[derive(Clone, Copy, DeviceData)]
#[repr(C)]
pub struct Particle {
    position: [f32; 3],
    velocity: [f32; 3],
}

#[derive(Clone, Copy, DeviceData)]
#[repr(C)]
pub struct World {
    gravity: [f32; 3],
    step: f32,
    wall: f32,
    bounce: f32,
}

#[kernel]
pub fn advance(world: World, particles: Output<Particle>) {
    for (_, particle) in particles {
        for axis in 0..3 {
            particle.velocity[axis] += world.gravity[axis] * world.step;
            particle.position[axis] += particle.velocity[axis] * world.step;
            if particle.position[axis].abs() > world.wall {
                particle.velocity[axis] *= -world.bounce;
            }
        }
    }
}

fn normal_cdf(x: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.231_641_9 * x.abs());
    let series = [1.330_274_4, -1.821_256, 1.781_477_9, -0.356_563_78, 0.319_381_53]
        .iter()
        .fold(0.0, |sum, c| (sum + c) * k);
    let tail = 0.398_942_3 * (-0.5 * x * x).exp() * series;
    if x > 0.0 { 1.0 - tail } else { tail }
}

#[kernel]
pub fn black_scholes(
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    rate: f32,
    volatility: f32,
    calls: Output<f32>,
) {
    for (i, call) in calls {
        let spread = volatility * years[i].sqrt();
        let d = ((spots[i] / strikes[i]).ln() + (rate + 0.5 * volatility * volatility) * years[i])
            / spread;
        *call = spots[i] * normal_cdf(d)
            - strikes[i] * (-rate * years[i]).exp() * normal_cdf(d - spread);
    }
}

#[kernel]
pub fn nearest_centre(points: &[f32], centres: &[f32], dimensions: usize, labels: Output<u32>) {
    for (i, label) in labels {
        let point = &points[i * dimensions..][..dimensions];
        let mut best = f32::INFINITY;
        for (k, centre) in centres.chunks_exact(dimensions).enumerate() {
            let distance: f32 = point.iter().zip(centre).map(|(a, b)| (a - b).abs()).sum();
            if distance < best {
                (best, *label) = (distance, k as u32);
            }
        }
    }
}

#[kernel]
pub fn max_pool(input: &[bf16], width: usize, height: usize, out: Output<bf16>) {
    let (columns, rows) = (width / 2, height / 2);
    for (i, out) in out {
        let (x, y, channel) = (i % columns, i / columns % rows, i / columns / rows);
        let mut most = f32::MIN;
        for dy in 0..2 {
            for dx in 0..2 {
                most =
                    most.max(input[(channel * height + 2 * y + dy) * width + 2 * x + dx].to_f32());
            }
        }
        *out = bf16::from_f32(most);
    }
}

#[kernel]
pub fn lower_bound(sorted: &[u32], keys: &[u32], places: Output<u32>) {
    for (i, place) in places {
        let (mut low, mut high) = (0, sorted.len());
        while low < high {
            let middle = (low + high) / 2;
            if sorted[middle] < keys[i] {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        *place = low as u32;
    }
}

#[kernel]
pub fn count_kmers(genome: &[u8], counts: &[AtomicU32]) {
    let start = thread::index_1d() as usize;
    if let Some(kmer) = genome.get(start..start + 10) {
        let code = kmer.iter().fold(0, |code, letter| code << 2 | (*letter as usize >> 1 & 3));
        counts[code].fetch_add(1, Relaxed);
    }
}

#[kernel]
pub fn fir(signal: &[f64], taps: &[f64], out: Output<f64>) {
    for (n, out) in out {
        let mut sum = 0.0;
        for k in 0..taps.len() {
            if n >= k {
                sum += taps[k] * signal[n - k];
            }
        }
        *out = sum;
    }
}
