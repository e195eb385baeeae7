//! Whole small programs, whose output and exit status a test sees from outside.

use super::{Check, Defaults};
use crate::gpu::expect;
use anyhow::{Result, bail, ensure};
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use device_defaults::limits::*;
use std::{env, process::Command};
use warpkiln::{Device, Image, Launch, cust::prelude::*};

const MANY: usize = 1_000_000;

pub const TESTS: &[(&str, Check)] = &[
    ("a_million_lines", |_, _| {
        for program in ["print", "print_with_cust"] {
            let (printed, _) = output_of(program, 0)?;
            let lines = printed.strip_suffix("the host's last line\n").unwrap_or_default().lines();
            let mut numbers: Vec<_> =
                lines.map(|line| line.strip_prefix("line ")?.parse::<usize>().ok()).collect();
            numbers.sort();
            ensure!(
                numbers.iter().copied().eq((0..MANY).map(Some)),
                "{program} gave {} lines",
                numbers.len()
            );
        }
        Ok(())
    }),
    ("another_loader_is_told_of_lost_lines", |_, _| {
        says(&output_of("print_with_cudarc", 0)?.0, &["CU_LIMIT_PRINTF_FIFO_SIZE"])
    }),
    ("a_panic_that_nobody_waits_for", |_, _| {
        for program in ["panic_then_drop", "panic_then_exit", "panic_with_cust"] {
            let (printed, errors) = output_of(program, 101)?;
            expect(&*printed, "last words\n")?;
            says(
                &errors,
                &[
                    "panicked at tests/device/defaults/src/limits.rs",
                    "never waited for that launch",
                ],
            )?;
        }
        output_of("panic_handled", 0).map(drop)
    }),
    ("stack_overflow_under_another_loader", |_, _| {
        let place = format!("limits.rs:{LINE_OF_RECURSION}");
        says(
            &output_of("recurse_with_cudarc", 1)?.1,
            &[&place, "stack overflow", "1024 bytes", "CU_LIMIT_STACK_SIZE"],
        )
    }),
    ("a_first_load_beside_a_capture", |_, _| output_of("load_in_capture", 0).map(drop)),
];

fn output_of(program: &str, status: i32) -> Result<(String, String)> {
    let output = Command::new(env::current_exe()?).args(["--program", program]).output()?;
    let [printed, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(
        output.status.code() == Some(status),
        "{program} ended with {}: {errors}",
        output.status
    );
    Ok((printed, errors))
}

fn says(text: &str, parts: &[&str]) -> Result<()> {
    ensure!(parts.iter().all(|part| text.contains(part)), "no {parts:?} in: {text:.2000}");
    Ok(())
}

pub fn run(name: &str) -> Result<()> {
    match name.rsplit_once("_with_") {
        Some((name, "cust")) => with_cust(name),
        Some((name, _)) => with_cudarc(name),
        None => typed(name),
    }
}

fn typed(name: &str) -> Result<()> {
    let device = Device::gpu(0)?;
    if name == "load_in_capture" {
        return super::ordering::work_beside_a_capture(&device, &device.load()?);
    }
    let module = device.load::<Defaults>()?;
    if name == "print" {
        // Holding this must not stop the kernel's text.
        let _held = std::io::stdout().lock();
        module.kernel::<PrintRanksKernel>()?.launch(MANY, (MANY,))?;
        device.synchronize()?;
        println!("the host's last line");
        return Ok(());
    }
    module.kernel::<PrintThenPanicKernel>()?.launch(Launch::new(1, 1), ())?;
    match name {
        "panic_then_drop" => Ok(()),
        "panic_then_exit" => std::process::exit(0),
        "panic_handled" => expect(device.synchronize().is_err(), true),
        _ => bail!("there is no program `{name}`"),
    }
}

fn with_cust(name: &str) -> Result<()> {
    let _context = warpkiln::raw::quick_init()?;
    let (module, stream) =
        (Module::from_ptx(Defaults::PTX, &[])?, Stream::new(StreamFlags::NON_BLOCKING, None)?);
    // SAFETY: the arguments are the kernels'.
    unsafe {
        if name == "panic" {
            return Ok(launch!(module.print_then_panic<<<1, 1, 0, stream>>>())?);
        }
        launch!(module.print_ranks<<<4000, 256, 0, stream>>>(MANY))?;
    }
    stream.synchronize()?;
    println!("the host's last line");
    Ok(())
}

fn with_cudarc(name: &str) -> Result<()> {
    warpkiln::raw::init()?;
    let context = CudaContext::new(0)?;
    let (stream, module) = (context.default_stream(), context.load_module(Defaults::PTX.into())?);
    if name == "print" {
        let print = module.load_function("print_ranks")?;
        // SAFETY: the argument is the kernel's.
        unsafe {
            stream
                .launch_builder(&print)
                .arg(&MANY)
                .launch(LaunchConfig::for_num_elems(MANY as u32))
        }?;
        return Ok(stream.synchronize()?);
    }
    let (recurse, mut out) = (module.load_function("through_dyn")?, stream.alloc_zeros::<u32>(1)?);
    for depth in [5u32, 1000] {
        let one = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
        // SAFETY: the arguments are the kernel's.
        unsafe {
            stream.launch_builder(&recurse).arg(&depth).arg(&mut out).arg(&1usize).launch(one)
        }?;
        // The first must succeed, so its failure must not pass for the second's.
        let result = stream.clone_dtoh(&out);
        assert!(
            depth > 5 || result.as_ref().is_ok_and(|result| *result == [weight(0, depth)]),
            "{result:?}"
        );
        result?;
    }
    Ok(())
}
