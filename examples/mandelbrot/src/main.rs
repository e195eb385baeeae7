//! Draws the Mandelbrot set, into the PNG file that the argument names or else into a temporary one.

use anyhow::Context;
use mandelbrot_kernels::{MandelbrotKernel, PALETTE, Palette, colour};
use std::{env, fs::File, path::PathBuf};
use warpkiln::{Device, Launch};

warpkiln::include_kernels!(Kernels);

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let module = device.load::<Kernels>()?;
    let (width, height) = if device.is_cpu() { (240, 180) } else { (1200, 900) };

    let palette: Palette = std::array::from_fn(|step| {
        let level = step.min(31 - step) as u8;
        [level * level, level * 14, 60 + level * 13]
    });
    module.set_constant(&PALETTE, palette)?;
    let mut picture = device.zeroed(width * height)?;
    module
        .kernel::<MandelbrotKernel>()?
        .launch(Launch::covering_2d(width, height), (picture.rows(width),))?;

    let pixels = picture.download()?;
    for (i, &pixel) in pixels.iter().enumerate() {
        let expected = colour(&palette, (i % width, i / width), (width, height));
        anyhow::ensure!(pixel == expected, "pixel {i} is {pixel:?}, not {expected:?}");
    }

    let (file, path) = match env::args_os().nth(1).map(PathBuf::from) {
        Some(path) => {
            (File::create(&path).with_context(|| format!("cannot write {}", path.display()))?, path)
        }
        None => tempfile::Builder::new().prefix("mandelbrot-").suffix(".png").tempfile()?.keep()?,
    };
    let mut encoder = png::Encoder::new(file, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    println!("mandelbrot: every pixel is right, on {device}; the picture is {}", path.display());
    Ok(())
}
