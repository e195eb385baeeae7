//! The results, as JSON and as Markdown tables.

use serde::Serialize;
use std::fmt;

#[derive(Serialize)]
pub struct Report {
    pub gpu: String,
    pub copy_bytes_per_second: f64,
    pub kernels: Vec<KernelRow>,
    pub everyday: Vec<EverydayRow>,
    pub products: Vec<ProductRow>,
    pub ed25519: Option<SignatureRow>,
    pub pipeline: Option<PipelineRow>,
    pub block_sort: Option<BlockSortRow>,
}

#[derive(Serialize)]
pub struct KernelRow {
    pub name: &'static str,
    pub warpkiln_ms: f64,
    pub nvcc_ms: f64,
    pub stock_rustc_ms: Option<f64>,
    /// Warpkiln's, for the kernels that only move data.
    pub bytes_per_second: Option<f64>,
}

#[derive(Serialize)]
pub struct EverydayRow {
    pub name: &'static str,
    pub batch: usize,
    pub nvcc_ms: f64,
    /// Warpkiln's time over nvcc's, without fused multiply-adds and with them.
    pub ratios: [f64; 2],
}

#[derive(Serialize)]
pub struct ProductRow {
    pub name: &'static str,
    pub warpkiln_tflops: f64,
    pub cublas_tflops: f64,
}

#[derive(Serialize)]
pub struct SignatureRow {
    pub warpkiln_per_second: f64,
    pub stock_rustc_per_second: f64,
}

/// In bytes each way.
#[derive(Serialize)]
pub struct PipelineRow {
    pub safe_per_second: f64,
    pub unsafe_per_second: f64,
}

#[derive(Serialize)]
pub struct BlockSortRow {
    pub linked_per_second: f64,
    pub nvcc_per_second: f64,
}

impl KernelRow {
    /// Warpkiln's time and stock rustc's, over nvcc's.
    pub fn ratios(&self) -> (f64, Option<f64>) {
        (self.warpkiln_ms / self.nvcc_ms, self.stock_rustc_ms.map(|time| time / self.nvcc_ms))
    }
}

impl Report {
    pub fn new(gpu: String, copy_bytes_per_second: f64) -> Self {
        Self {
            gpu,
            copy_bytes_per_second,
            kernels: Vec::new(),
            everyday: Vec::new(),
            products: Vec::new(),
            ed25519: None,
            pipeline: None,
            block_sort: None,
        }
    }
}

fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

fn write_everyday(f: &mut fmt::Formatter<'_>, rows: &[EverydayRow]) -> fmt::Result {
    let mean = |f: &mut fmt::Formatter<'_>, what: &str, rows: &[EverydayRow]| {
        let [plain, fused] = [0, 1].map(|at| geometric_mean(rows.iter().map(|row| row.ratios[at])));
        writeln!(f, "| {what:16} | {:8} | {plain:7.3} | {fused:7.3} |", "")
    };
    writeln!(f, "| Everyday kernel  | nvcc, ms | Default | `--fma` |\n|---|---|---|---|")?;
    for batch in rows.chunk_by(|a, b| a.batch == b.batch) {
        for EverydayRow { name, nvcc_ms, ratios: [plain, fused], .. } in batch {
            writeln!(f, "| {name:16} | {nvcc_ms:8.3} | {plain:7.3} | {fused:7.3} |")?;
        }
        mean(f, &format!("Batch {}", batch[0].batch), batch)?;
    }
    mean(f, "Geometric mean", rows)?;
    writeln!(f)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}. Every result below was checked.\n", self.gpu)?;
        if !self.kernels.is_empty() {
            writeln!(
                f,
                "| Kernel         | nvcc, ms | Warpkiln / nvcc | Stock rustc / nvcc |\n|---|---|---|---|"
            )?;
            for row in &self.kernels {
                let (ours, stock) = row.ratios();
                let stock = stock.map(|ratio| format!("{ratio:.2}")).unwrap_or_default();
                writeln!(
                    f,
                    "| {:14} | {:8.3} | {ours:15.3} | {stock:>18} |",
                    row.name, row.nvcc_ms
                )?;
            }
            let mean = geometric_mean(self.kernels.iter().map(|row| row.ratios().0));
            writeln!(f, "| Geometric mean | {:8} | {mean:15.3} | {:18} |\n", "", "")?;
        }
        if !self.everyday.is_empty() {
            write_everyday(f, &self.everyday)?;
        }
        writeln!(f, "| What | Warpkiln | Against | Ratio |\n|---|---|---|---|")?;
        let mut line = |name: &str, ours: f64, unit: &str, rival: &str, theirs: f64| {
            writeln!(
                f,
                "| {name} | {ours:.2} {unit} | {rival}, {theirs:.2} | {:.2} |",
                ours / theirs
            )
        };
        for (row, rate) in self.kernels.iter().filter_map(|row| Some((row, row.bytes_per_second?)))
        {
            line(
                row.name,
                rate / 1e12,
                "TB/s",
                "a device copy",
                self.copy_bytes_per_second / 1e12,
            )?;
        }
        for row in &self.products {
            line(row.name, row.warpkiln_tflops, "TFLOP/s", "cuBLAS", row.cublas_tflops)?;
        }
        if let Some(PipelineRow { safe_per_second, unsafe_per_second }) = self.pipeline {
            line(
                "pipeline",
                safe_per_second / 1e9,
                "GB/s",
                "`unsafe` copies",
                unsafe_per_second / 1e9,
            )?;
        }
        if let Some(BlockSortRow { linked_per_second, nvcc_per_second }) = self.block_sort {
            line(
                "block_sort",
                linked_per_second / 1e9,
                "billion keys/s",
                "all in C++",
                nvcc_per_second / 1e9,
            )?;
        }
        self.ed25519.iter().try_for_each(|row| {
            line(
                "ed25519",
                row.warpkiln_per_second / 1e6,
                "million/s",
                "stock rustc",
                row.stock_rustc_per_second / 1e6,
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_is_geometric() {
        let row = |warpkiln_ms| KernelRow {
            name: "k",
            warpkiln_ms,
            nvcc_ms: 2.0,
            stock_rustc_ms: None,
            bytes_per_second: None,
        };
        let report =
            Report { kernels: vec![row(1.0), row(16.0)], ..Report::new("a GPU".into(), 1.0) };
        let text = report.to_string();
        assert!(
            text.lines().any(|line| line.contains("mean") && line.contains(" 2.000 ")),
            "{text}"
        );
    }
}
