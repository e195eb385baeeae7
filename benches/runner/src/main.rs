//! The benchmark bundle's `run`. It takes Rust's modules from the `modules` folder beside it, and builds
//! the CUDA C++ in `twins` with the nvcc on the path.

mod block_sort;
mod case;
mod chart;
mod cublas;
mod data;
mod ed25519;
mod everyday;
mod gpu;
mod pipeline;
mod products;
mod report;
mod twelve;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use gpu::Gpu;
use report::Report;
use std::{env, fs, path::PathBuf};

/// Checks Rust kernels and their rivals, and times them side by side on a Hopper GPU.
#[derive(Parser)]
struct Arguments {
    /// Run only the benchmarks whose names contain one of these
    filters: Vec<String>,
    /// Where to write results.json and results.svg
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    out: PathBuf,
}

fn main() -> Result<()> {
    let Arguments { filters, out } = Arguments::parse();
    let is_wanted =
        |name: &str| filters.is_empty() || filters.iter().any(|part| name.contains(part));
    let names =
        twelve::ALL.map(|(name, _)| name).into_iter().chain(products::ALL.map(|(name, ..)| name));
    let everyday = (1..).zip(everyday::BATCHES).flat_map(|(batch, cases)| {
        cases.map(|case| (format!("batch-{batch}/{}", case.0), batch, case))
    });
    let everyday = Vec::from_iter(everyday);
    let names: Vec<_> = names
        .chain([ed25519::NAME, pipeline::NAME, block_sort::NAME])
        .chain(everyday.iter().map(|each| &*each.0))
        .collect();
    ensure!(
        names.iter().any(|name| is_wanted(name)),
        "no benchmark has such a name; there are {names:?}"
    );
    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;

    let gpu = Gpu::new(env::current_exe()?.with_file_name(""))?;
    let mut report = Report::new(gpu.describe()?, gpu.copy_bandwidth()?);
    let (warpkiln, stock) = (&gpu.load("kernels")?, gpu.load_raw("stock")?);
    if twelve::ALL.iter().any(|(name, _)| is_wanted(name)) {
        let twins = gpu.build_twins("all.cu", true)?;
        for (name, measure) in twelve::ALL.into_iter().filter(|(name, _)| is_wanted(name)) {
            let row =
                measure(&case::Sides { name, gpu: &gpu, warpkiln, twins: &twins, stock: &stock });
            report.kernels.push(row.context(name)?);
        }
    }
    if everyday.iter().any(|each| is_wanted(&each.0)) {
        let modules = everyday::modules(&gpu)?;
        for &(ref name, batch, case) in everyday.iter().filter(|each| is_wanted(&each.0)) {
            report
                .everyday
                .push(everyday::measure(&gpu, &modules, batch, case).context(name.clone())?);
        }
    }
    for (name, measure, n) in products::ALL.into_iter().filter(|(name, ..)| is_wanted(name)) {
        report.products.push(measure(name, &gpu, n).context(name)?);
    }
    if is_wanted(ed25519::NAME) {
        report.ed25519 = Some(ed25519::measure(&gpu, &stock).context(ed25519::NAME)?);
    }
    if is_wanted(pipeline::NAME) {
        report.pipeline = Some(pipeline::measure(&gpu).context(pipeline::NAME)?);
    }
    if is_wanted(block_sort::NAME) {
        report.block_sort = Some(block_sort::measure(&gpu).context(block_sort::NAME)?);
    }

    print!("{report}");
    for (name, text) in [
        ("results.json", serde_json::to_string_pretty(&report)?),
        ("results.svg", chart::draw(&report)),
    ] {
        fs::write(out.join(name), text)
            .with_context(|| format!("cannot write {name} in {}", out.display()))?;
    }
    Ok(())
}
