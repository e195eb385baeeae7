//! Checks and times the everyday kernels against their twins. Both sides get the same raw launch, so the
//! figures hold whoever launches the PTX.

mod batches;

pub use batches::BATCHES;

use crate::{
    data::{expect_equal, expect_near},
    gpu::{Gpu, ROUNDS, Work},
    report::EverydayRow,
};
use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, cast_slice, pod_collect_to_vec};
use cuda_std::f16;
use warpkiln::cust::module::Module;

/// A kernel's name, and what makes its launch.
pub type Case = (&'static str, fn() -> (Shape, Vec<Argument>));

pub enum Shape {
    /// A thread for each element of the last argument.
    Output,
    /// This many threads, in blocks of 256.
    Threads(usize),
}

pub struct Argument {
    /// A buffer's contents. Its address comes before the other parameters.
    buffer: Option<Vec<u8>>,
    /// Rust's parameters.
    words: Vec<Vec<u64>>,
    twin_takes_words: bool,
    /// How the two sides' results are compared, if the kernel writes to it.
    result: Option<Numbers>,
}

#[derive(Clone, Copy)]
pub enum Numbers {
    Exact,
    F16,
    F32,
    F64,
}

/// A number or a struct. A narrower parameter takes the low bytes.
pub fn value<T: Pod>(value: T) -> Argument {
    let words = vec![pod_collect_to_vec(&[value])];
    Argument { buffer: None, words, twin_takes_words: true, result: None }
}

/// A slice, which the twin gets without its length.
pub fn input<T: Pod>(values: Vec<T>) -> Argument {
    let (buffer, words) = (Some(cast_slice(&values).into()), vec![vec![values.len() as u64]]);
    Argument { buffer, words, twin_takes_words: false, result: None }
}

/// A slice whose length the twin needs too.
pub fn sized<T: Pod>(values: Vec<T>) -> Argument {
    Argument { twin_takes_words: true, ..input(values) }
}

/// An `Output`, or atomics, that start with these values.
pub fn updated<T: Pod>(values: Vec<T>, numbers: Numbers) -> Argument {
    Argument { result: Some(numbers), ..sized(values) }
}

pub fn output<T: Pod>(length: usize, numbers: Numbers) -> Argument {
    updated(vec![T::zeroed(); length], numbers)
}

pub fn picture<T: Pod>(width: usize, height: usize, numbers: Numbers) -> Argument {
    let words = vec![vec![width as u64], vec![height as u64]];
    Argument { words, ..output::<T>(width * height, numbers) }
}

/// Warpkiln's module and nvcc's, without fused multiply-adds and then with them.
pub fn modules(gpu: &Gpu) -> Result<[Module; 4]> {
    Ok([
        gpu.load_raw("everyday")?,
        gpu.build_twins("everyday.cu", false)?,
        gpu.load_raw("everyday-fused")?,
        gpu.build_twins("everyday.cu", true)?,
    ])
}

pub fn measure(
    gpu: &Gpu,
    modules: &[Module; 4],
    batch: usize,
    (name, case): Case,
) -> Result<EverydayRow> {
    let (shape, arguments) = case();
    let last = &arguments.last().context("it has arguments")?.words;
    let blocks = |threads: u64, each: u64| threads.div_ceil(each) as u32;
    let (grid, block) = match (shape, &last.concat()[..]) {
        (Shape::Threads(count), _) => ((blocks(count as u64, 256), 1), (256, 1)),
        (Shape::Output, &[width, height]) => ((blocks(width, 16), blocks(height, 16)), (16, 16)),
        (Shape::Output, sizes) => ((blocks(sizes[0], 256), 1), (256, 1)),
    };
    let upload = |argument: &Argument| {
        argument.buffer.as_ref().map(|bytes| gpu.device.upload(bytes)).transpose()
    };
    let mut buffers = arguments.iter().map(upload).collect::<Result<Vec<_>, _>>()?;
    let addresses =
        Vec::from_iter(buffers.iter().map(|buffer| buffer.as_ref().map(|each| [each.address()])));

    let run = |side: usize| {
        let mut parameters = Vec::<&[u64]>::new();
        for (argument, address) in arguments.iter().zip(&addresses) {
            parameters.extend(address.iter().map(|address| &address[..]));
            if side.is_multiple_of(2) || argument.twin_takes_words {
                parameters.extend(argument.words.iter().map(Vec::as_slice));
            }
        }
        // SAFETY: each case lists what its kernels declare, in buffers as large as they use.
        unsafe { gpu.launch(&modules[side].get_function(name)?, grid, block, &parameters) }
    };
    let mut results_of = |side| -> Result<Vec<_>> {
        let mut results =
            Vec::from_iter(arguments.iter().zip(&mut buffers).filter_map(|(argument, buffer)| {
                Some((argument.result?, argument.buffer.as_ref()?, buffer.as_mut()?))
            }));
        results.iter_mut().try_for_each(|(_, initial, buffer)| buffer.copy_from(initial))?;
        run(side)?;
        let download = |(numbers, initial, buffer): (_, &Vec<u8>, &mut warpkiln::Buffer<u8>)| {
            let found = buffer.download()?;
            ensure!(found != *initial, "a result was left as it started");
            Ok((numbers, found))
        };
        results.into_iter().map(download).collect()
    };
    for side in [0, 2] {
        for ((numbers, ours), (_, theirs)) in results_of(side)?.iter().zip(results_of(side + 1)?) {
            compare(*numbers, ours, &theirs).context(if side == 0 {
                "unfused"
            } else {
                "fused"
            })?;
        }
    }
    let sides: [Work; 4] = [&|| run(0), &|| run(1), &|| run(2), &|| run(3)];
    let times = gpu.time(&sides, ROUNDS)?;
    Ok(EverydayRow {
        name,
        batch,
        nvcc_ms: times[1],
        ratios: [times[0] / times[1], times[2] / times[3]],
    })
}

/// Two compilers may fuse different products, and order atomic sums differently.
fn compare(numbers: Numbers, ours: &[u8], theirs: &[u8]) -> Result<()> {
    type Widen = fn(&[u8]) -> Vec<f32>;
    let (widen, slack): (Widen, _) = match numbers {
        _ if ours == theirs => return Ok(()),
        Numbers::Exact => return expect_equal(ours, theirs),
        Numbers::F16 => {
            (|bytes| cast_slice::<_, f16>(bytes).iter().map(|x| x.to_f32()).collect(), 2e-3)
        }
        Numbers::F32 => (pod_collect_to_vec, 1e-3),
        Numbers::F64 => {
            (|bytes| cast_slice::<_, f64>(bytes).iter().map(|&x| x as f32).collect(), 1e-6)
        }
    };
    let theirs = widen(theirs);
    expect_near(&widen(ours), |i| (theirs[i].into(), slack * (1.0 + f64::from(theirs[i].abs()))))
}
