//! Checks and times the sides of one benchmark. Warpkiln's is a typed launch; its rivals' have to be raw.

use crate::{
    gpu::{Gpu, ROUNDS, Work},
    report::KernelRow,
};
use anyhow::{Context, Result};
use cuda_std::{
    DeviceData,
    bytemuck::{Pod, cast_slice},
};
use std::cell::RefCell;
use warpkiln::{
    Buffer, WithoutImage,
    cust::{error::CudaError, module::Module},
};

/// Stock rustc's kernels get their sizes with their buffers, and the twins apart from them.
#[derive(Clone, Copy)]
pub enum Argument {
    /// An address or a float's bits.
    Both(u64),
    Stock(usize),
    Twin(usize),
}

pub fn slice<T: DeviceData>(buffer: &Buffer<T>) -> Vec<Argument> {
    vec![Argument::Both(buffer.address()), Argument::Stock(buffer.len())]
}

pub fn picture<T: DeviceData>(buffer: &Buffer<T>, width: usize) -> Vec<Argument> {
    vec![
        Argument::Both(buffer.address()),
        Argument::Stock(width),
        Argument::Stock(buffer.len() / width),
    ]
}

/// One launch, for nvcc's kernel and stock rustc's of that name.
pub struct Rivals {
    pub kernel: &'static str,
    pub grid: (u32, u32),
    pub block: (u32, u32),
    pub arguments: Vec<Argument>,
}

impl Rivals {
    /// The same grid, for Warpkiln.
    pub fn shape(&self) -> warpkiln::Launch {
        warpkiln::Launch::new(self.grid, self.block)
    }
}

pub struct Sides<'a> {
    pub name: &'static str,
    pub gpu: &'a Gpu,
    pub warpkiln: &'a warpkiln::Module<WithoutImage>,
    pub twins: &'a Module,
    pub stock: &'a Module,
}

impl Sides<'_> {
    /// `check` gets the result as plain numbers.
    pub fn measure<T: DeviceData + Pod, Number: Pod>(
        &self,
        result: Buffer<T>,
        warpkiln: impl Fn(&mut Buffer<T>) -> warpkiln::Result<()>,
        rivals: &[&Rivals],
        check: impl Fn(&[Number]) -> Result<()>,
    ) -> Result<KernelRow> {
        let run = |module: &Module, is_twin: bool| {
            rivals.iter().try_for_each(|Rivals { kernel, grid, block, arguments }| {
                let word = |argument: &Argument| match *argument {
                    Argument::Both(word) => Some(word),
                    Argument::Stock(size) => (!is_twin).then_some(size as u64),
                    Argument::Twin(size) => is_twin.then_some(size as u64),
                };
                let words: Vec<_> = arguments.iter().filter_map(word).map(|word| [word]).collect();
                // SAFETY: each benchmark lists what its kernels declare, in buffers as large as they use.
                unsafe { self.gpu.launch(&module.get_function(kernel)?, *grid, *block, &words) }
            })
        };
        let result = RefCell::new(result);
        let sides: [Work; 3] =
            [&|| Ok(warpkiln(&mut result.borrow_mut())?), &|| run(self.twins, true), &|| {
                run(self.stock, false)
            }];
        let is_in_stock =
            !matches!(self.stock.get_function(rivals[0].kernel), Err(CudaError::NotFound));
        let sides = &sides[..2 + usize::from(is_in_stock)];
        check_each(sides, &["Warpkiln", "nvcc", "stock rustc"], &result, |found| {
            check(cast_slice(found))
        })?;
        let times = self.gpu.time(sides, ROUNDS)?;
        Ok(KernelRow {
            name: self.name,
            warpkiln_ms: times[0],
            nvcc_ms: times[1],
            stock_rustc_ms: times.get(2).copied(),
            bytes_per_second: None,
        })
    }
}

/// Runs each side once, starting from what `result` holds now.
pub fn check_each<T: DeviceData>(
    sides: &[Work],
    makers: &[&'static str],
    result: &RefCell<Buffer<T>>,
    check: impl Fn(&[T]) -> Result<()>,
) -> Result<()> {
    let initial = result.borrow().download()?;
    sides.iter().zip(makers).try_for_each(|(side, &maker)| {
        result.borrow_mut().copy_from(&initial)?;
        side().and_then(|()| check(&result.borrow().download()?)).context(maker)
    })
}
