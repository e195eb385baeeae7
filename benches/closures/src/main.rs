//! Times closures beside the same code as a `#[kernel]`: on the GPU over large buffers, and on the host for each launch.

use std::time::Instant;
use warpkiln::{Result, prelude::*};

warpkiln::compile_kernels!();

const ROUNDS: usize = 31;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: Output<f32>) {
    for (i, y) in y {
        *y = a * x[i] + *y / 2.0;
    }
}

#[kernel]
fn blur(x: &[f32], weights: [f32; 3], y: Output<f32>) {
    for (i, y) in y {
        *y = blurred(x, &weights, i);
    }
}

fn blurred(x: &[f32], weights: &[f32; 3], i: usize) -> f32 {
    weights[0] * x[i.saturating_sub(1)]
        + weights[1] * x[i]
        + weights[2] * x[(i + 1).min(x.len() - 1)]
}

type Side<'a> = &'a dyn Fn(&mut Buffer<f32>) -> Result<()>;

fn main() -> anyhow::Result<()> {
    let (device, (a, weights)) = (Device::gpu(0)?, std::hint::black_box((0.3, [0.25, 0.5, 0.25])));
    println!("On {device}:\n\n| Case | Kernel, µs | Closure, µs | Ratio |\n|---|---|---|---|");
    for (length, launches) in [(1 << 26, 5), (32, 500)] {
        let x = device.from_fn(length, |i| (i % 1021) as f32)?;
        let cases: [(_, [Side; 2]); 2] = [
            (
                "saxpy",
                [&|y| device.saxpy(a, &x, y), &|y| y.for_each(|i, y| *y = a * x[i] + *y / 2.0)],
            ),
            (
                "blur",
                [&|y| device.blur(&x, weights, y), &|y| {
                    y.for_each(|i, y| *y = blurred(&x[..], &weights, i))
                }],
            ),
        ];
        for (name, sides) in cases {
            let (mut outputs, mut times) =
                ([device.zeroed(length)?, device.zeroed(length)?], [vec![], vec![]]);
            for side in (0..2 * ROUNDS).map(|turn| turn % 2) {
                let (start, clock) = (device.event()?, Instant::now());
                (0..launches).try_for_each(|_| sides[side](&mut outputs[side]))?;
                let (on_host, on_gpu) = (clock.elapsed(), device.event()?.since(&start)?);
                times[side].push(if length == 32 { on_host } else { on_gpu } / launches);
            }
            anyhow::ensure!(
                outputs[0].download()? == outputs[1].download()?,
                "the two sides of {name} differ"
            );
            let [kernel, closure] =
                times.map(|mut all| all.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1e6);
            let what = if length == 32 { "a launch's cost to the host" } else { "2²⁶ elements" };
            println!("| {name}, {what} | {kernel:.2} | {closure:.2} | {:.2} |", closure / kernel);
        }
    }
    Ok(())
}
