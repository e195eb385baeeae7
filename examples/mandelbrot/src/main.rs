//! Draws the Mandelbrot set, into the PNG file that the argument names or else into a temporary one.

use anyhow::Context as _;
use mandelbrot_kernels::{Colour, Palette, colour};
use std::{env, fs::File, path::PathBuf};
use warpkiln::cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const WIDTH: usize = 1200;
const HEIGHT: usize = 900;

fn main() -> anyhow::Result<()> {
    let _context = warpkiln::quick_init()?;
    let module = warpkiln::load_ptx(PTX)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;

    let palette: Palette = std::array::from_fn(|step| {
        let level = step.min(31 - step) as u8;
        [level * level, level * 14, 60 + level * 13]
    });
    module.get_global(c"PALETTE")?.copy_from(&palette)?;
    let picture = DeviceBuffer::<Colour>::zeroed(WIDTH * HEIGHT)?;
    // SAFETY: an `Output2d` is passed as a pointer, a width and a height. Any grid covers it.
    unsafe {
        launch!(module.mandelbrot<<<(32, 32), (16, 16), 0, stream>>>(picture.as_device_ptr(), WIDTH, HEIGHT))?;
    }
    stream.synchronize()?;

    let pixels = picture.as_host_vec()?;
    for (i, &pixel) in pixels.iter().enumerate() {
        let expected = colour(&palette, (i % WIDTH, i / WIDTH), (WIDTH, HEIGHT));
        anyhow::ensure!(pixel == expected, "pixel {i} is {pixel:?}, not {expected:?}");
    }

    let (file, path) = match env::args_os().nth(1).map(PathBuf::from) {
        Some(path) => {
            (File::create(&path).with_context(|| format!("cannot write {}", path.display()))?, path)
        }
        None => tempfile::Builder::new().prefix("mandelbrot-").suffix(".png").tempfile()?.keep()?,
    };
    let mut encoder = png::Encoder::new(file, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    println!("mandelbrot: every pixel matches the CPU's; the picture is {}", path.display());
    Ok(())
}
