//! The sha2 crate, unmodified, hashing messages of many lengths.

use sha2::{Digest, Sha256};
use sha256_kernels::Hash;
use warpkiln::cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const MESSAGES: usize = 65_536;

fn main() -> anyhow::Result<()> {
    let _context = warpkiln::quick_init()?;
    let module = warpkiln::load_ptx(PTX)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;

    // Lengths from 0 to 299 cover every way that padding can fall.
    let mut random = fastrand::Rng::with_seed(4);
    let (mut text, mut bounds) = (Vec::new(), vec![0]);
    for message in 0..MESSAGES {
        text.extend((0..message % 300).map(|_| random.u8(..)));
        bounds.push(text.len());
    }
    let (text_gpu, bounds_gpu) = (text.as_slice().as_dbuf()?, bounds.as_slice().as_dbuf()?);
    let hashes_gpu = DeviceBuffer::from_slice(&vec![Hash::default(); MESSAGES])?;
    let blocks = MESSAGES.div_ceil(128) as u32;
    // SAFETY: the arguments match the kernel's.
    unsafe {
        launch!(module.sha256<<<blocks, 128, 0, stream>>>(
            text_gpu.as_device_ptr(), text_gpu.len(),
            bounds_gpu.as_device_ptr(), bounds_gpu.len(),
            hashes_gpu.as_device_ptr(), hashes_gpu.len(),
        ))?;
    }
    stream.synchronize()?;

    for (i, hash) in hashes_gpu.as_host_vec()?.into_iter().enumerate() {
        let expected: Hash = Sha256::digest(&text[bounds[i]..bounds[i + 1]]).into();
        anyhow::ensure!(hash == expected, "hash {i} is {hash:02x?}, not {expected:02x?}");
    }
    println!("sha256: {MESSAGES} hashes match the CPU's");
    Ok(())
}
