//! The sha2 crate, unmodified, hashing messages of many lengths.

use sha2::{Digest, Sha256};
use sha256_kernels::{Hash, Sha256Kernel};
use warpkiln::Device;

warpkiln::include_kernels!(Kernels);

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let sha256 = device.load::<Kernels>()?.kernel::<Sha256Kernel>()?;
    let messages = if device.is_cpu() { 600 } else { 65_536 };

    // Lengths from 0 to 299 cover every way that padding can fall.
    let mut random = fastrand::Rng::with_seed(4);
    let (mut text, mut bounds) = (Vec::new(), vec![0]);
    for message in 0..messages {
        text.extend((0..message % 300).map(|_| random.u8(..)));
        bounds.push(text.len());
    }
    let mut hashes = device.zeroed(messages)?;
    sha256.launch(messages, (&device.upload(&text)?, &device.upload(&bounds)?, &mut hashes))?;

    for (i, hash) in hashes.download()?.into_iter().enumerate() {
        let expected: Hash = Sha256::digest(&text[bounds[i]..bounds[i + 1]]).into();
        anyhow::ensure!(hash == expected, "hash {i} is {hash:02x?}, not {expected:02x?}");
    }
    println!("sha256: {messages} hashes are right, on {device}");
    Ok(())
}
