//! One benchmark's launches and data, which every side shares.

use crate::{
    gpu::{Buffer, Gpu, ROUNDS, Work},
    report::KernelRow,
};
use anyhow::{Context, Result};
use warpkiln::cust::{error::CudaError, module::Module};

/// Rust's kernels get their sizes with their buffers, and the twins apart from them.
#[derive(Clone, Copy)]
pub enum Argument {
    /// An address or a float's bits.
    Both(u64),
    Rust(usize),
    Twin(usize),
}

/// For elements of that many bytes.
pub fn slice(buffer: &Buffer, element: usize) -> Vec<Argument> {
    vec![Argument::Both(buffer.address()), Argument::Rust(buffer.bytes() / element)]
}

pub fn picture(buffer: &Buffer, width: usize, height: usize) -> Vec<Argument> {
    vec![Argument::Both(buffer.address()), Argument::Rust(width), Argument::Rust(height)]
}

pub struct Launch {
    pub kernel: &'static str,
    pub grid: [usize; 2],
    pub block: [u32; 2],
    pub arguments: Vec<Argument>,
}

pub type Check = Box<dyn Fn(&Buffer) -> Result<()>>;

pub struct Case {
    pub launches: Vec<Launch>,
    /// The other buffers that the launches name.
    pub buffers: Vec<Buffer>,
    /// What it holds now, it holds again before each side is checked.
    pub result: Buffer,
    pub check: Check,
    /// How often the result crosses the memory bus, for a kernel that is to be compared with a copy.
    pub result_crossings: Option<usize>,
}

impl Case {
    pub fn measure(
        &self,
        name: &'static str,
        gpu: &Gpu,
        [rust, twins, stock]: [&Module; 3],
    ) -> Result<KernelRow> {
        let run = |module: &Module, is_twin: bool| {
            self.launches.iter().try_for_each(|launch| {
                let word = |argument: &Argument| match *argument {
                    Argument::Both(word) => Some(word),
                    Argument::Rust(size) => (!is_twin).then_some(size as u64),
                    Argument::Twin(size) => is_twin.then_some(size as u64),
                };
                let words: Vec<_> = launch.arguments.iter().filter_map(word).collect();
                // SAFETY: each case lists what its kernels declare, in buffers as large as they use.
                unsafe {
                    gpu.launch(
                        &module.get_function(launch.kernel)?,
                        launch.grid,
                        launch.block,
                        &words,
                    )
                }
            })
        };
        let sides: [Work; 3] = [&|| run(rust, false), &|| run(twins, true), &|| run(stock, false)];
        let is_in_stock =
            !matches!(stock.get_function(self.launches[0].kernel), Err(CudaError::NotFound));
        let sides = &sides[..2 + usize::from(is_in_stock)];

        let initial = Buffer::poisoned(self.result.bytes())?;
        initial.copy_from(&self.result)?;
        for (side, maker) in sides.iter().zip(["Warpkiln", "nvcc", "stock rustc"]) {
            self.result.copy_from(&initial)?;
            side()?;
            gpu.stream.synchronize().context(maker)?;
            (self.check)(&self.result).context(maker)?;
        }

        let times = gpu.time(sides, ROUNDS)?;
        let read: usize = self.buffers.iter().map(Buffer::bytes).sum();
        let bytes = self.result_crossings.map(|crossings| read + crossings * self.result.bytes());
        Ok(KernelRow {
            name,
            warpkiln_ms: times[0],
            nvcc_ms: times[1],
            stock_rustc_ms: times.get(2).copied(),
            bytes_per_second: bytes.map(|bytes| 1e3 * bytes as f64 / times[0]),
        })
    }
}
