use warpkiln::{Result, prelude::*};

warpkiln::compile_kernels!();

fn square(device: &Device, numbers: &[u32]) -> Result<Vec<u32>> {
    // The closure runs on the GPU, in a thread for each number.
    device.upload(numbers)?.map(|n| n * n)?.download()
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    println!("{device} says {:?}", square(&device, &[1, 2, 3, 4])?);
    Ok(())
}

#[test]
fn squares_each_number() -> Result<()> {
    let numbers: Vec<u32> = (0..1000).collect();
    let squares = square(&Device::auto()?, &numbers)?;
    assert!(squares.into_iter().eq(numbers.iter().map(|n| n * n)));
    Ok(())
}
