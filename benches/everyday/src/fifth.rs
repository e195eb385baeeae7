use cuda_std::{
    DeviceData,
    atomic::{AtomicF32, Ordering::Relaxed},
    prelude::*,
};

/// Halves a picture's sides.
#[kernel]
pub fn mipmap(image: &[[u8; 4]], out: Output2d<[u8; 4]>) {
    let width = 2 * out.width();
    for ((x, y), out) in out {
        let corner = 2 * y * width + 2 * x;
        let pixels = [0, 1, width, width + 1].map(|step| image[corner + step]);
        for (channel, out) in out.iter_mut().enumerate() {
            *out = (pixels.iter().map(|pixel| u32::from(pixel[channel])).sum::<u32>() / 4) as u8;
        }
    }
}

#[kernel]
pub fn jacobi(u: &[f32], source: &[f32], next: Output2d<f32>) {
    let (width, height) = (next.width(), next.height());
    for ((x, y), next) in next {
        let i = y * width + x;
        *next = if x == 0 || y == 0 || x + 1 == width || y + 1 == height {
            u[i]
        } else {
            0.25 * (u[i - 1] + u[i + 1] + u[i - width] + u[i + width] - source[i])
        };
    }
}

/// One step of a breadth-first search, in which each node looks for a parent.
#[kernel]
pub fn frontier(starts: &[u32], sources: &[u32], levels: &[i32], level: i32, next: Output<i32>) {
    for (node, next) in next {
        let parents = &sources[starts[node] as usize..starts[node + 1] as usize];
        let is_reached = levels[node] < 0 && parents.iter().any(|&p| levels[p as usize] == level);
        *next = if is_reached { level + 1 } else { levels[node] };
    }
}

/// A sparse matrix as a list of its entries.
#[kernel]
pub fn coo_product(rows: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &[AtomicF32]) {
    let i = thread::index_1d() as usize;
    if i < values.len() {
        y[rows[i] as usize].fetch_add(values[i] * x[columns[i] as usize], Relaxed);
    }
}

#[kernel]
pub fn lennard_jones(
    positions: &[[f32; 3]],
    near: &[u32],
    each: usize,
    cutoff: f32,
    energies: Output<f32>,
) {
    for (i, energy) in energies {
        let [x, y, z] = positions[i];
        let mut sum = 0.0;
        for &j in &near[i * each..(i + 1) * each] {
            let [a, b, c] = positions[j as usize];
            let squared = (x - a) * (x - a) + (y - b) * (y - b) + (z - c) * (z - c) + 0.5;
            if squared < cutoff {
                let sixth = 1.0 / (squared * squared * squared);
                sum += 4.0 * sixth * (sixth - 1.0);
            }
        }
        *energy = sum;
    }
}

fn xorshift(state: &mut u32) -> u32 {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    *state
}

/// An option that is worth nothing once the price has touched the barrier.
#[kernel]
pub fn knock_out(seeds: &[u32], days: u32, barrier: f32, payoffs: Output<f32>) {
    for (path, payoff) in payoffs {
        let (mut state, mut price) = (seeds[path], 100.0f32);
        let survives = (0..days).all(|_| {
            price *= if xorshift(&mut state) & 1 == 0 { 1.01 } else { 0.99 };
            price > barrier
        });
        *payoff = if survives { (price - 100.0).max(0.0) } else { 0.0 };
    }
}

/// Interpolates in a short table of terms and their rates.
#[kernel]
pub fn yield_curve(terms: &[f32], rates: &[f32], maturities: &[f32], yields: Output<f32>) {
    for (i, out) in yields {
        let t = maturities[i];
        *out = match terms.iter().position(|&term| term > t) {
            Some(0) => rates[0],
            Some(k) => {
                let share = (t - terms[k - 1]) / (terms[k] - terms[k - 1]);
                rates[k - 1] + share * (rates[k] - rates[k - 1])
            }
            None => rates[terms.len() - 1],
        };
    }
}

#[kernel]
pub fn title_case(text: &[u8], out: Output<u8>) {
    for (i, out) in out {
        let starts_word = i == 0 || !text[i - 1].is_ascii_alphabetic();
        *out =
            if starts_word { text[i].to_ascii_uppercase() } else { text[i].to_ascii_lowercase() };
    }
}

#[derive(Clone, Copy, DeviceData)]
#[repr(C)]
pub struct Weight {
    value: f32,
    mean: f32,
    variance: f32,
}

#[kernel]
pub fn adam(gradients: &[f32], rate: f32, weights: Output<Weight>) {
    for (i, weight) in weights {
        let gradient = gradients[i];
        weight.mean = 0.9 * weight.mean + 0.1 * gradient;
        weight.variance = 0.999 * weight.variance + 0.001 * gradient * gradient;
        weight.value -= rate * weight.mean / (weight.variance.sqrt() + 1e-8);
    }
}

/// Each channel has its own filter, and is padded so that the filter fits.
#[kernel]
pub fn depthwise(input: &[f32], filters: &[f32], length: usize, taps: usize, out: Output<f32>) {
    for (i, out) in out {
        let (channel, t) = (i / length, i % length);
        let window = &input[channel * (length + taps - 1) + t..];
        let filter = &filters[channel * taps..][..taps];
        *out = filter.iter().zip(window).map(|(w, x)| w * x).sum::<f32>().max(0.0);
    }
}
