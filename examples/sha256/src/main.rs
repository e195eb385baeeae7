//! The sha2 crate, unmodified, hashing messages of many lengths.

use sha2::{Digest, Sha256};
use warpkiln::prelude::*;

warpkiln::compile_kernels!();

/// Message `i` lies between two of the bounds.
fn hash(text: &[u8], bounds: &[usize], i: usize) -> [u8; 32] {
    Sha256::digest(&text[bounds[i]..bounds[i + 1]]).into()
}

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let messages = if device.is_cpu() { 600 } else { 65_536 };

    // Lengths from 0 to 299 cover every way that padding can fall.
    let mut random = fastrand::Rng::with_seed(4);
    let (mut text, mut bounds) = (Vec::new(), vec![0]);
    for message in 0..messages {
        text.extend((0..message % 300).map(|_| random.u8(..)));
        bounds.push(text.len());
    }
    let (on_device, its_bounds) = (device.upload(&text)?, device.upload(&bounds)?);
    let hashes = device.from_fn(messages, |i| hash(&on_device[..], &its_bounds[..], i))?;

    for (i, found) in hashes.download()?.into_iter().enumerate() {
        let expected = hash(&text, &bounds, i);
        anyhow::ensure!(found == expected, "hash {i} is {found:02x?}, not {expected:02x?}");
    }
    println!("sha256: {messages} hashes are right, on {device}");
    Ok(())
}
