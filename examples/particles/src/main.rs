//! Particles that swirl, push their neighbours away and die, drawn into the PNG file that the argument names.

use anyhow::{Result, ensure};
use std::{env, fs::File, path::PathBuf, time::Instant};
use warpkiln::prelude::*;

warpkiln::compile_kernels!();

/// The unit square has this many cells along each side. A particle feels those within one cell's width.
const SIDE: usize = 256;
const CELLS: usize = SIDE * SIDE;
const DT: f32 = 0.004;

#[derive(Clone, Copy, PartialEq, DeviceData)]
struct Particle {
    position: [f32; 2],
    velocity: [f32; 2],
    life: f32,
}

impl Particle {
    fn new(index: usize) -> Self {
        let random =
            |salt: u64| ((index as u64 + 1).wrapping_mul(salt) >> 40) as f32 / 16_777_216.0;
        let [x, y, life] =
            [0xC13F_A9A9_02A6_328F, 0x91E1_0DA5_C79E_7B1D, 0x9E37_79B9_7F4A_7C15].map(random);
        let spin = |t: f32| 4.0 * t * (1.0 - t);
        Self {
            position: [x, y],
            velocity: [spin(x) * (0.5 - y) * 4.0, spin(y) * (x - 0.5) * 4.0],
            life,
        }
    }

    fn cell(&self) -> u32 {
        let [x, y] = self.position.map(|t| ((t * SIDE as f32) as u32).min(SIDE as u32 - 1));
        y * SIDE as u32 + x
    }

    fn energy(self) -> f32 {
        0.5 * (self.velocity[0] * self.velocity[0] + self.velocity[1] * self.velocity[1])
    }

    /// `all` is sorted by cell, and `starts` says where each cell's particles start.
    fn step(self, all: &[Self], starts: &[u32]) -> Self {
        let ([x, y], cell) = (self.position, self.cell() as usize);
        let (column, row, mut force) =
            (cell % SIDE, cell / SIDE, [8.0 * (0.5 - x), 8.0 * (0.5 - y)]);
        for row in row.saturating_sub(1)..SIDE.min(row + 2) {
            let (first, end) =
                (row * SIDE + column.saturating_sub(1), row * SIDE + SIDE.min(column + 2));
            for other in &all[starts[first] as usize..starts[end] as usize] {
                let (dx, dy) = (x - other.position[0], y - other.position[1]);
                let push = (1000.0 - (dx * dx + dy * dy) * (1000 * SIDE * SIDE) as f32).max(0.0);
                force = [force[0] + push * dx, force[1] + push * dy];
            }
        }
        let velocity = [0, 1].map(|axis| self.velocity[axis] + force[axis] * DT);
        let position = [0, 1].map(|axis| self.position[axis] + velocity[axis] * DT);
        let is_inside = position.iter().all(|t| (0.0..1.0).contains(t));
        Self { position, velocity, life: if is_inside { self.life - DT } else { 0.0 } }
    }
}

fn start_of(sorted: &[Particle], cell: usize) -> u32 {
    sorted.partition_point(|p| (p.cell() as usize) < cell) as u32
}

fn simulate(device: &Device, count: usize, steps: u32) -> Result<(Buffer<Particle>, f32)> {
    let (mut particles, mut energy) = (device.from_fn(count, Particle::new)?, device.zeroed(1)?);
    for _ in 0..steps {
        particles.sort_by_key(|p| p.cell() as u16)?;
        let starts = device.from_fn(CELLS + 1, |cell| start_of(particles.as_slice(), cell))?;
        let moved = particles.map(|p| p.step(particles.as_slice(), starts.as_slice()))?;
        particles = moved.filter(|p| p.life > 0.0)?;
        particles.iter().map(Particle::energy).sum_into(&mut energy)?;
    }
    Ok((particles, energy.download()?[0]))
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    let (count, steps) = if device.is_cpu() { (5_000, 3) } else { (1 << 20, 50) };

    let mut all = Vec::from_iter((0..count).map(Particle::new));
    for _ in 0..2 {
        all.sort_by_key(Particle::cell);
        let starts = Vec::from_iter((0..CELLS + 1).map(|cell| start_of(&all, cell)));
        all = all.iter().map(|p| p.step(&all, &starts)).filter(|p| p.life > 0.0).collect();
    }
    let exact: f64 = all.iter().map(|p| f64::from(p.energy())).sum();
    let (found, energy) = simulate(&device, count, 2)?;
    ensure!(found.download()? == all, "the particles differ from the host's");
    ensure!((f64::from(energy) / exact - 1.0).abs() < 1e-5, "the energy is {energy}, not {exact}");

    // Its memory goes back to the pool, which then need not grow while the clock runs.
    drop(found);
    let start = Instant::now();
    let (particles, energy) = simulate(&device, count, steps)?;
    let (each, left) = (start.elapsed() / steps, particles.len());

    let counts = particles.iter().map(|p| p.cell()).histogram(CELLS)?;
    let most = counts.max()?.unwrap_or(1) as f32;
    let shade = |count, power| (255.0 * (count as f32 / most).powf(power)) as u8;
    let pixels = counts.map(|count| [1.2, 0.7, 0.35].map(|power| shade(count, power)))?;
    let (file, path) = match env::args_os().nth(1).map(PathBuf::from) {
        Some(path) => (File::create(&path)?, path),
        None => tempfile::Builder::new().prefix("particles-").suffix(".png").tempfile()?.keep()?,
    };
    let mut encoder = png::Encoder::new(file, SIDE as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(pixels.download()?.as_flattened())?;
    println!("particles: as on the host; {left} left, with energy {energy}, at {each:.1?} a step");
    println!("particles: the picture is {}", path.display());
    Ok(())
}
