//! ed25519-dalek, unmodified, verifying signatures of which some are forged.

mod claims;

use ed25519_kernels::{VerifyKernel, is_genuine};
use rayon::prelude::*;
use std::time::Instant;
use warpkiln::{Device, Launch};

warpkiln::include_kernels!(Kernels);

fn main() -> anyhow::Result<()> {
    let device = Device::auto()?;
    let start = Instant::now();
    let module = device.load::<Kernels>()?;
    let verify = module.kernel::<VerifyKernel>()?;
    if !device.is_cpu() {
        println!("ed25519: loaded {} in {:.0?}", module.cubin().unwrap_or("PTX"), start.elapsed());
    }

    let count = if device.is_cpu() { 256 } else { 262_144 };
    let claims = claims::generate(count);
    let keys = device.upload(&claims.iter().map(|claim| claim.key).collect::<Vec<_>>())?;
    let signatures =
        device.upload(&claims.iter().map(|claim| claim.signature).collect::<Vec<_>>())?;
    let (mut text, mut bounds) = (Vec::new(), vec![0]);
    for claim in &claims {
        text.extend_from_slice(&claim.message);
        bounds.push(text.len());
    }
    let (text, bounds) = (device.upload(&text)?, device.upload(&bounds)?);
    let mut verdicts = device.upload(&vec![u8::MAX; count])?;

    let start = Instant::now();
    verify.launch(
        Launch::new(count.div_ceil(128) as u32, 128),
        (&keys, &signatures, &text, &bounds, &mut verdicts),
    )?;
    device.synchronize()?;
    let elapsed = start.elapsed();

    claims.par_iter().zip(verdicts.download()?).enumerate().try_for_each(
        |(i, (claim, kernel))| {
            let host = is_genuine(&claim.key, &claim.message, &claim.signature);
            let agree = kernel == u8::from(host) && host != claim.is_forged;
            anyhow::ensure!(
                agree,
                "signature {i}: kernel {kernel}, host {host}, forged {}",
                claim.is_forged
            );
            Ok(())
        },
    )?;
    let forged = claims.iter().filter(|claim| claim.is_forged).count();
    println!(
        "ed25519: {count} verdicts are right, {forged} of them forgeries, in {elapsed:.0?} on {device}"
    );
    Ok(())
}
