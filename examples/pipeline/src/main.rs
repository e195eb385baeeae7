//! While one stream uploads a frame, another works on one, and a third downloads one.

#![forbid(unsafe_code)]

use pipeline_kernels::*;
use warpkiln::Device;

warpkiln::include_kernels!(Kernels);

const FRAMES: usize = 12;

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let pixels = if device.is_cpu() { 1 << 12 } else { 1 << 21 };
    let curve =
        Vec::from_iter((0..=255).map(|level| (f32::from(level as u8) * 255.0).sqrt() as u8));
    let pixel =
        |frame: usize, i: usize| ((i + frame) as u32).wrapping_mul(0x9E37_79B9).to_le_bytes();
    let mut frames = Vec::new();
    for frame in 0..FRAMES {
        frames.push(device.pin(&Vec::from_iter((0..pixels).map(|i| pixel(frame, i))))?);
    }

    // All streams share the module and the curve.
    let (module, table) = (device.load::<Kernels>()?, device.upload(&curve)?);
    let streams = [device.new_stream()?, device.new_stream()?, device.new_stream()?];
    let start = device.event()?;
    for (frame, stream) in frames.iter_mut().zip(streams.iter().cycle()) {
        let _range = warpkiln::range("a frame");
        // None of this waits, and neither does dropping the buffer.
        let mut buffer = stream.zeroed(pixels)?;
        stream.copy(&*frame, &mut buffer)?;
        module.on(stream).tone(&table, &mut buffer)?;
        stream.copy(&buffer, frame)?;
    }
    for stream in &streams {
        device.wait(&stream.event()?)?;
    }
    let time = device.event()?.since(&start)?;

    for (number, frame) in frames.iter().enumerate() {
        let expected = (0..pixels).map(|i| pixel(number, i).map(|level| curve[usize::from(level)]));
        anyhow::ensure!(frame.read()?.iter().copied().eq(expected), "frame {number} is wrong");
    }
    println!(
        "pipeline: {FRAMES} frames of {pixels} pixels are right, after {time:.1?} on {device}"
    );
    Ok(())
}
