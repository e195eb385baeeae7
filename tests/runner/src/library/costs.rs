//! Measures what panic messages cost the kernels that do not panic.

use super::{Library, random};
use anyhow::{Context, Result};
use cuda_std::{
    Output2d,
    launcher::{SafeKernel, Signature},
};
use device_library::costs::*;
use differential_harness::TestModule;
use warpkiln::{
    Launch,
    cust::{
        event::{Event, EventFlags},
        function::{Function, FunctionAttribute::*},
    },
};

const ROUNDS: usize = 51;

pub fn measure(modules: &[TestModule]) -> Result<()> {
    let named = |name| {
        modules
            .iter()
            .find(|module| module.name == name)
            .with_context(|| format!("there is no {name}"))
    };
    let sides =
        [Library::on_gpu(named("library.default")?)?, Library::on_gpu(named("library.switched")?)?];
    println!("With messages / trap-only. Times are medians of {ROUNDS} launches, taken in turn.");
    compare::<CostAddKernel>(&sides, 8192)?;
    compare::<CostGatherKernel>(&sides, 8192)?;
    compare::<CostStencilKernel>(&sides, 8192)?;
    compare::<CostProductKernel>(&sides, 2048)?;
    compare::<CostTiledProductKernel>(&sides, 2048)?;
    compare::<CostAssertingKernel>(&sides, 8192)?;
    compare::<CostAssertingFloatsKernel>(&sides, 8192)
}

/// Each call of the result gives the milliseconds of one launch, on `n` × `n` values.
fn timer<K>(
    Library { device, module, .. }: &Library,
    n: usize,
) -> Result<impl FnMut() -> Result<f32>>
where
    K: Signature<fn(&[f32], &[f32], Output2d<f32>)> + SafeKernel,
{
    let input = |seed| device.upload(&random(n * n + seed, fastrand::Rng::f32)[seed..]);
    let (kernel, a, b, mut out) = (module.kernel::<K>()?, input(0)?, input(1)?, input(2)?);
    let (_, stream) = device.as_cust()?.context("it is a GPU")?;
    Ok(move || {
        let [start, end] = [Event::new(EventFlags::DEFAULT)?, Event::new(EventFlags::DEFAULT)?];
        start.record(stream)?;
        kernel
            .launch(Launch::new((n as u32 / 16, n as u32 / 16), (16, 16)), (&a, &b, out.rows(n)))?;
        end.record(stream)?;
        end.synchronize()?;
        Ok(end.elapsed_time_f32(&start)?)
    })
}

fn compare<K>(sides: &[Library; 2], n: usize) -> Result<()>
where
    K: Signature<fn(&[f32], &[f32], Output2d<f32>)> + SafeKernel,
{
    let (kernel, mut timers) = (K::NAME, [timer::<K>(&sides[0], n)?, timer::<K>(&sides[1], n)?]);
    let functions = [sides[0].raw(kernel)?.0, sides[1].raw(kernel)?.0];
    let mut times = [Vec::new(), Vec::new()];
    for side in (0..2 * ROUNDS).map(|turn| turn % 2) {
        times[side].push(timers[side]()?);
    }
    let [with_messages, trap_only] =
        times.map(|mut times| *times.select_nth_unstable_by(ROUNDS / 2, f32::total_cmp).1);
    let both = |read: &dyn Fn(&Function) -> Result<i32>| {
        anyhow::Ok(format!("{}/{}", read(&functions[0])?, read(&functions[1])?))
    };
    println!(
        "{kernel:22} time {:.3} ({trap_only:.3} ms), registers {}, stack bytes {}, blocks on a multiprocessor {}",
        with_messages / trap_only,
        both(&|function| Ok(function.get_attribute(NumRegisters)?))?,
        both(&|function| Ok(function.get_attribute(LocalSizeBytes)?))?,
        both(&|function| Ok(
            function.max_active_blocks_per_multiprocessor((16, 16).into(), 0)? as i32
        ))?,
    );
    Ok(())
}
