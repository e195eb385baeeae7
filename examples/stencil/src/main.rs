//! Heat spreads through a box, by a seven-point stencil.

#![forbid(unsafe_code)]

use stencil_kernels::*;
use warpkiln::Device;

warpkiln::include_kernels!(Kernels);

const STEPS: usize = 10;

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let shape @ [depth, height, width] =
        if device.is_cpu() { [9, 14, 35] } else { [100, 150, 250] };
    let mut random = fastrand::Rng::with_seed(4);
    let mut expected = Vec::from_iter((0..depth * height * width).map(|_| random.f32()));

    let module = device.load::<Kernels>()?;
    let (mut before, mut after) = (device.upload(&expected)?, device.zeroed(expected.len())?);
    for _ in 0..STEPS {
        module.diffuse(before.shaped(shape), after.shaped_mut(shape))?;
        std::mem::swap(&mut before, &mut after);
    }

    for _ in 0..STEPS {
        let at = |[z, y, x]: [usize; 3]| expected[(z * height + y) * width + x];
        let next = |i| diffused(at, [i / width / height, i / width % height, i % width], shape);
        expected = (0..expected.len()).map(next).collect();
    }
    anyhow::ensure!(before.download()? == expected, "the kernel's temperatures are not the host's");
    println!("stencil: {STEPS} steps on {width} x {height} x {depth} cells are right, on {device}");
    Ok(())
}
