use core::cmp::Ordering;
use cuda_std::{DeviceData, prelude::*};

/// Maps each byte through a curve.
#[kernel]
pub fn tone_curve(image: &[u8], curve: &[u8], out: Output<u8>) {
    for (i, out) in out {
        *out = curve[image[i] as usize];
    }
}

enum Filter {
    Red,
    Green,
    Blue,
}

fn filter_at(x: usize, y: usize) -> Filter {
    match (x % 2, y % 2) {
        (0, 0) => Filter::Red,
        (1, 1) => Filter::Blue,
        _ => Filter::Green,
    }
}

/// The green channel of a Bayer mosaic.
#[kernel]
pub fn demosaic(raw: &[f32], green: Output2d<f32>) {
    let (width, height) = (green.width(), green.height());
    for ((x, y), green) in green {
        let at = |x: usize, y: usize| raw[y.min(height - 1) * width + x.min(width - 1)];
        *green = match filter_at(x, y) {
            Filter::Green => at(x, y),
            Filter::Red | Filter::Blue => {
                let across = at(x.saturating_sub(1), y) + at(x + 1, y);
                0.25 * (across + at(x, y.saturating_sub(1)) + at(x, y + 1))
            }
        };
    }
}

#[kernel]
pub fn median_of_three(signal: &[f32], out: Output<f32>) {
    for (i, out) in out {
        if let Some(&[a, b, c]) = signal.windows(3).nth(i) {
            *out = a.min(b).max(a.max(b).min(c));
        }
    }
}

/// How many neighbours the two ends of each edge share. Each node's are sorted.
#[kernel]
pub fn triangles(starts: &[u32], targets: &[u32], edges: &[[u32; 2]], counts: Output<u32>) {
    for (edge, count) in counts {
        let [a, b] = edges[edge].map(|node| {
            &targets[starts[node as usize] as usize..starts[node as usize + 1] as usize]
        });
        let (mut i, mut j, mut shared) = (0, 0, 0);
        while i < a.len() && j < b.len() {
            match a[i].cmp(&b[j]) {
                Ordering::Less => i += 1,
                Ordering::Greater => j += 1,
                Ordering::Equal => (i, j, shared) = (i + 1, j + 1, shared + 1),
            }
        }
        *count = shared;
    }
}

#[kernel]
pub fn row_norms(starts: &[u32], values: &[f32], norms: Output<f32>) {
    for (row, norm) in norms {
        let entries = &values[starts[row] as usize..starts[row + 1] as usize];
        *norm = entries.iter().map(|value| value * value).sum::<f32>().sqrt();
    }
}

#[derive(Clone, Copy, DeviceData)]
#[repr(C)]
pub struct Well {
    centre: [f32; 3],
    mass: f32,
}

#[kernel]
pub fn attract(positions: &[[f32; 3]], wells: &[Well], dt: f32, velocities: Output<[f32; 3]>) {
    for (i, velocity) in velocities {
        for well in wells {
            let towards: [f32; 3] =
                core::array::from_fn(|axis| well.centre[axis] - positions[i][axis]);
            let square = towards.iter().fold(0.01, |sum, part| sum + part * part);
            let pull = dt * well.mass / (square * square.sqrt());
            for (speed, part) in velocity.iter_mut().zip(towards) {
                *speed += pull * part;
            }
        }
    }
}

/// The root mean square of the returns over the next few days.
#[kernel]
pub fn volatility(prices: &[f32], days: usize, out: Output<f32>) {
    for (day, out) in out {
        let returns = prices[day..=day + days].windows(2).map(|pair| pair[1] / pair[0] - 1.0);
        *out = (returns.map(|each| each * each).sum::<f32>() / days as f32).sqrt();
    }
}

#[kernel]
pub fn mismatches(reads: &[u8], reference: &[u8], counts: Output<u32>) {
    for (i, count) in counts {
        let read = reads.chunks_exact(reference.len()).nth(i).unwrap();
        *count = read.iter().zip(reference).filter(|(a, b)| a != b).count() as u32;
    }
}

/// A layer with a ReLU. Each row of `out` is a sample's.
#[kernel]
pub fn dense(x: &[f32], weights: &[f32], biases: &[f32], inputs: usize, out: Output2d<f32>) {
    let units = out.width();
    for ((unit, sample), out) in out {
        let mut sum = biases[unit];
        for k in 0..inputs {
            sum += x[sample * inputs + k] * weights[k * units + unit];
        }
        *out = sum.max(0.0);
    }
}

/// From bytes with interleaved channels to standardised planes.
#[kernel]
pub fn to_planes(pixels: &[u8], means: &[f32], scales: &[f32], planes: Output<f32>) {
    let area = planes.len() / 3;
    for (i, value) in planes {
        let (channel, pixel) = (i / area, i % area);
        *value = (f32::from(pixels[3 * pixel + channel]) - means[channel]) * scales[channel];
    }
}
