//! ed25519-dalek, unmodified, verifying signatures of which some are forged.

mod claims;

use ed25519_kernels::is_genuine;
use rayon::prelude::*;
use std::time::Instant;
use warpkiln::cust::prelude::*;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const SIGNATURES: usize = 262_144;

fn main() -> anyhow::Result<()> {
    let _context = warpkiln::quick_init()?;
    let module = warpkiln::load_ptx(PTX)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;

    let claims = claims::generate(SIGNATURES);
    let keys = claims.iter().map(|claim| claim.key).collect::<Vec<_>>().as_slice().as_dbuf()?;
    let signatures =
        claims.iter().map(|claim| claim.signature).collect::<Vec<_>>().as_slice().as_dbuf()?;
    let (mut text, mut bounds) = (Vec::new(), vec![0]);
    for claim in &claims {
        text.extend_from_slice(&claim.message);
        bounds.push(text.len());
    }
    let (text, bounds) = (text.as_slice().as_dbuf()?, bounds.as_slice().as_dbuf()?);
    let verdicts = DeviceBuffer::from_slice(&vec![u8::MAX; SIGNATURES])?;

    let start = Instant::now();
    let blocks = SIGNATURES.div_ceil(128) as u32;
    // SAFETY: the arguments match the kernel's.
    unsafe {
        launch!(module.verify<<<blocks, 128, 0, stream>>>(
            keys.as_device_ptr(), keys.len(),
            signatures.as_device_ptr(), signatures.len(),
            text.as_device_ptr(), text.len(),
            bounds.as_device_ptr(), bounds.len(),
            verdicts.as_device_ptr(), verdicts.len(),
        ))?;
    }
    stream.synchronize()?;
    let elapsed = start.elapsed();

    claims.par_iter().zip(verdicts.as_host_vec()?).enumerate().try_for_each(
        |(i, (claim, gpu))| {
            let cpu = is_genuine(&claim.key, &claim.message, &claim.signature);
            let agree = gpu == u8::from(cpu) && cpu != claim.is_forged;
            anyhow::ensure!(
                agree,
                "signature {i}: GPU {gpu}, CPU {cpu}, forged {}",
                claim.is_forged
            );
            Ok(())
        },
    )?;
    let forged = claims.iter().filter(|claim| claim.is_forged).count();
    println!(
        "ed25519: {SIGNATURES} verdicts match the CPU's, {forged} of them forgeries; the GPU took {elapsed:.0?}"
    );
    Ok(())
}
