//! Unmodified ed25519-dalek, against stock rustc. Each signature has a key and a message of its own.

use crate::{
    data::{expect_equal, random},
    gpu::{Buffer, Gpu, Work},
    report::SignatureRow,
};
use anyhow::{Context, Result};
use ed25519_dalek::{Signer, SigningKey};
use rayon::prelude::*;
use warpkiln::cust::module::Module;

pub const NAME: &str = "ed25519";
const COUNT: usize = 1 << 18;
/// Every signature at a multiple of this is for another message.
const FORGED_EVERY: usize = 16;

pub fn measure(gpu: &Gpu, stock: &Module) -> Result<SignatureRow> {
    let [secrets, mut messages] =
        [(); 2].map(|()| random(COUNT, |random| [(); 32].map(|()| random.u8(..))));
    let sign = |(secret, message): (&[u8; 32], &[u8; 32])| {
        let signer = SigningKey::from_bytes(secret);
        (signer.verifying_key().to_bytes(), signer.sign(message).to_bytes())
    };
    let (keys, signatures): (Vec<_>, Vec<_>) = secrets.par_iter().zip(&messages).map(sign).unzip();
    messages.iter_mut().step_by(FORGED_EVERY).for_each(|message| message[0] ^= 1);
    let expected: Vec<_> = (0..COUNT).map(|i| u8::from(i % FORGED_EVERY != 0)).collect();
    let bounds: Vec<_> = (0..=COUNT).map(|i| 32 * i).collect();

    let buffers = [
        Buffer::new(&keys)?,
        Buffer::new(&signatures)?,
        Buffer::new(&messages)?,
        Buffer::new(&bounds)?,
        Buffer::poisoned(COUNT)?,
    ];
    let lengths = [COUNT, COUNT, 32 * COUNT, COUNT + 1, COUNT];
    let arguments: Vec<_> = buffers
        .iter()
        .zip(lengths)
        .flat_map(|(buffer, length)| [buffer.address(), length as u64])
        .collect();
    // SAFETY: both kernels take these five slices.
    let run = |module: &Module| unsafe {
        gpu.launch(&module.get_function("verify")?, [COUNT / 128, 1], [128, 1], &arguments)
    };
    let module = gpu.load(NAME)?;
    let sides: [Work; 2] = [&|| run(&module), &|| run(stock)];
    for (side, maker) in sides.iter().zip(["Warpkiln", "stock rustc"]) {
        buffers[4].copy_from(&Buffer::poisoned(COUNT)?)?;
        side()?;
        gpu.stream.synchronize().context(maker)?;
        expect_equal(&buffers[4].download()?, &expected).context(maker)?;
    }
    let times = gpu.time(&sides, 3)?;
    let rate = |side: usize| 1e3 * COUNT as f64 / times[side];
    Ok(SignatureRow { warpkiln_per_second: rate(0), stock_rustc_per_second: rate(1) })
}
