//! RMSNorm in bf16, as in a language model.

#![forbid(unsafe_code)]

use rmsnorm_kernels::*;
use warpkiln::Device;

warpkiln::include_kernels!(Kernels);

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let shape @ [height, width] = if device.is_cpu() { [20, 1000] } else { [70_000, 1000] };
    let mut random = fastrand::Rng::with_seed(3);
    let [input, weights] = [height * width, width].map(|length| {
        Vec::from_iter((0..length).map(|_| bf16::from_f32(4.0 * random.f32() - 2.0)))
    });

    let (module, mut out) = (device.load::<Kernels>()?, device.zeroed(input.len())?);
    module.rms_norm(
        device.upload(&input)?.shaped(shape),
        &device.upload(&weights)?,
        out.shaped_mut(shape),
    )?;

    for (y, (row, found)) in input.chunks(width).zip(out.download()?.chunks(width)).enumerate() {
        let mean = row.iter().map(|value| value.to_f64().powi(2)).sum::<f64>() / width as f64;
        for x in 0..width {
            let expected =
                row[x].to_f64() / (mean + f64::from(EPSILON)).sqrt() * weights[x].to_f64();
            // bf16 keeps eight bits.
            let is_near = (found[x].to_f64() - expected).abs() <= expected.abs() / 250.0;
            anyhow::ensure!(is_near, "[{y}, {x}] is {}, not {expected}", found[x]);
        }
    }
    println!("rmsnorm: {height} rows of {width} are right, on {device}");
    Ok(())
}
