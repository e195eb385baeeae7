//! Unmodified ed25519-dalek, against stock rustc. Each signature has a key and a message of its own.

use crate::{
    case::check_each,
    data::{expect_equal, random},
    gpu::{Gpu, Work},
    report::SignatureRow,
};
use anyhow::Result;
use ed25519_dalek::{Signer, SigningKey};
use ed25519_kernels::VerifyKernel;
use rayon::prelude::*;
use std::cell::RefCell;
use warpkiln::{Launch, cust::module::Module};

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

    let (verify, device) = (gpu.load(NAME)?.kernel::<VerifyKernel>()?, &gpu.device);
    let (keys, signatures) = (device.upload(&keys)?, device.upload(&signatures)?);
    let (text, bounds, verdicts) =
        (device.upload(messages.as_flattened())?, device.upload(&bounds)?, gpu.poisoned(COUNT)?);
    let addresses = [
        keys.address(),
        signatures.address(),
        text.address(),
        bounds.address(),
        verdicts.address(),
    ];
    let lengths = [COUNT, COUNT, text.len(), bounds.len(), COUNT];
    let words: Vec<_> = addresses
        .into_iter()
        .zip(lengths)
        .flat_map(|(address, length)| [address, length as u64])
        .collect();
    let (verdicts, grid, block) = (RefCell::new(verdicts), (COUNT as u32 / 128, 1), (128, 1));
    let sides: [Work; 2] = [
        &|| {
            Ok(verify.launch(
                Launch::new(grid, block),
                (&keys, &signatures, &text, &bounds, &mut *verdicts.borrow_mut()),
            )?)
        },
        // SAFETY: stock rustc's kernel takes the same five slices.
        &|| unsafe {
            gpu.launch(&stock.get_function("verify")?, grid, block, words.as_chunks::<1>().0)
        },
    ];
    check_each(&sides, &["Warpkiln", "stock rustc"], &verdicts, |found| {
        expect_equal(found, &expected)
    })?;
    let times = gpu.time(&sides, 3)?;
    let rate = |side: usize| 1e3 * COUNT as f64 / times[side];
    Ok(SignatureRow { warpkiln_per_second: rate(0), stock_rustc_per_second: rate(1) })
}
