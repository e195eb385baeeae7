//! A host program with the usual crates, one of which builds C.

use clap::Parser;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use rayon::prelude::*;
use warpkiln::prelude::*;

warpkiln::compile_kernels!();

#[derive(Clone, Copy, Parser, serde::Serialize, serde::Deserialize)]
struct Settings {
    #[arg(long)]
    gain: u8,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    tracing_subscriber::fmt::init();
    let packed = zstd::encode_all(&serde_json::to_vec(&Settings::parse())?[..], 3)?;
    let settings: Settings = serde_json::from_slice(&zstd::decode_all(&packed[..])?)?;
    let picture = image::GrayImage::from_fn(4, 4, |_, _| image::Luma([rand::rng().random()]));
    let brighten = move |pixel: u8| {
        let noise = SmallRng::seed_from_u64(pixel.into()).random_range(0..4);
        image::Luma([pixel]).0[0].saturating_mul(settings.gain) ^ noise
    };

    let device = Device::auto()?;
    let bright = device.upload(&picture)?.map(brighten)?;
    device.finished().await?;
    let expected: Vec<u8> = picture.as_raw().par_iter().copied().map(brighten).collect();
    anyhow::ensure!(bright.download()? == expected);
    tracing::info!("brightened {} pixels", expected.len());
    Ok(())
}
