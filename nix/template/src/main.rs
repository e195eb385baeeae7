use warpkiln::cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let _context = warpkiln::quick_init()?;
    let module = warpkiln::load_ptx(PTX)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;

    let numbers = DeviceBuffer::from_slice(&[1u32, 2, 3, 4])?;
    let squares = DeviceBuffer::from_slice(&[0u32; 4])?;
    // SAFETY: a slice or an `Output` is passed as a pointer and a length.
    unsafe {
        launch!(module.square<<<1, 32, 0, stream>>>(
            numbers.as_device_ptr(), numbers.len(), squares.as_device_ptr(), squares.len(),
        ))?;
    }
    stream.synchronize()?;

    let squares = squares.as_host_vec()?;
    assert_eq!(squares, [1, 4, 9, 16]);
    println!("the GPU says {squares:?}");
    Ok(())
}
