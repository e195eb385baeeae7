//! What panics and `println!` say, on the process's own standard streams and in the host's record.

use crate::{
    gpu::{Gpu, NamedCheck, expect, run, upload},
    tests::{Check, Kind},
};
use anyhow::{Context, Result, ensure};
use library_test_kernels::speech::{EVERY_THREAD, PANICS, Panicking, expected_lines};
use std::{
    io::{Read, Seek},
    os::fd::AsRawFd,
    panic,
    sync::mpsc,
};
use test_harness::Variant;
use warpkiln::{
    KernelPanic,
    cust::{error::CudaError, launch, module::Module},
};

pub const TESTS: &[NamedCheck] = &[
    ("println", |gpu| {
        let printed =
            captured(libc::STDOUT_FILENO, || Ok(run!(gpu, "print_lines", 1, 1, (5u32))?))?.1;
        expect(printed, expected_lines(5))
    }),
    ("println_from_every_thread", |gpu| {
        let printed = captured(libc::STDOUT_FILENO, || {
            Ok(run!(gpu, "print_from_every_thread", 3, 100, ())?)
        })?
        .1;
        let mut expected: Vec<_> = (0..300).map(|rank| format!("thread {rank} of 300")).collect();
        let mut lines: Vec<_> = printed.lines().map(String::from).collect();
        expected.sort();
        lines.sort();
        expect(lines, expected)
    }),
];

const VALUES: [u32; 4] = [10, 11, 12, 13];

pub fn faults(variant: Variant) -> Vec<(String, Kind)> {
    let mut tests: Vec<(String, Check)> = Vec::new();
    if variant == Variant::Switched {
        tests.push(("trap_only".into(), Box::new(trap_only)));
    } else if variant == Variant::Hopper {
        tests.push(("panic_beside_wgmma".into(), Box::new(beside_wgmma)));
    } else {
        for &(kernel, function) in PANICS {
            tests.push((kernel.into(), Box::new(move |gpu| as_on_the_host(gpu, kernel, function))));
        }
    }
    if variant == Variant::Default {
        tests.push(("panic_in_every_thread".into(), Box::new(every_thread)));
        tests.push(("panic_with_plain_cust".into(), Box::new(plain_cust)));
        tests.push((
            "breakpoint".into(),
            Box::new(|gpu| expect(run!(gpu, "misuse", 1, 1, (8usize)).is_err(), true)),
        ));
        tests.push(("panic_nested_too_deeply".into(), Box::new(nested_too_deeply)));
        let cut_short = [
            ("panic_at_length", format!("{:-<1017} [...]", "long")),
            ("panic_through_pointer", "before  [...]".into()),
            ("panic_while_panicking", "outer  [...]".into()),
            ("panic_nested_twice", "outer  [...]".into()),
        ];
        for (kernel, expected) in cut_short {
            let check = move |gpu: &Gpu| {
                expect(&panic_of(|| Ok(run!(gpu, kernel, 1, 1, (4usize))))?.message, &expected)
            };
            tests.push((kernel.into(), Box::new(check)));
        }
        let misuses = [
            "every thread of the block",
            "every lane of the warp",
            "no such lane",
            "width must be",
            "cooperative launch",
            "the len is 5 but the index is 5",
            "too short to split",
            "from 0 to 7",
        ];
        for (which, expected) in misuses.into_iter().enumerate() {
            let check = move |gpu: &Gpu| {
                let said = panic_of(|| Ok(run!(gpu, "misuse", 1, 64, (which))))?;
                ensure!(
                    said.message.contains(expected) && said.file.ends_with("speech.rs"),
                    "{said}"
                );
                Ok(())
            };
            tests.push((format!("misuse_{which}"), Box::new(check)));
        }
    }
    tests.into_iter().map(|(name, check)| (name, Kind::Fault(check))).collect()
}

fn nested_too_deeply(gpu: &Gpu) -> Result<()> {
    expect(run!(gpu, "panic_nested_too_deeply", 1, 1, (4usize)), Err(CudaError::LaunchFailed))?;
    expect(warpkiln::take_panic().is_none(), true)
}

type Launched = Result<Result<(), CudaError>>;

/// The record of a launch that panics. The driver must have printed the same, once.
pub fn panic_of(launch: impl FnOnce() -> Launched) -> Result<KernelPanic> {
    let (outcome, printed) = captured(libc::STDERR_FILENO, launch)?;
    expect(outcome, Err(CudaError::AssertError))?;
    let record = warpkiln::take_panic().context("there is no record")?;
    let KernelPanic { message, file, line, block: [x, y, z], thread: [i, j, k], .. } = &record;
    let place =
        format!("{file}:{line}: a kernel panicked: block: [{x},{y},{z}], thread: [{i},{j},{k}]");
    // The driver has a limit of its own on the length.
    let start: String = message.chars().take(120).collect();
    ensure!(
        printed.matches("panicked").count() == 1
            && printed.contains(&place)
            && printed.contains(&start),
        "{record}, but the driver said: {printed}"
    );
    expect(warpkiln::take_panic(), None)?;
    Ok(record)
}

fn as_on_the_host(gpu: &Gpu, kernel: &str, function: Panicking) -> Result<()> {
    let (sender, receiver) = mpsc::channel();
    panic::set_hook(Box::new(move |info| {
        _ = sender.send(
            info.location()
                .zip(info.payload_as_str())
                .map(|(at, said)| (said.to_owned(), at.line(), at.column())),
        );
    }));
    _ = panic::catch_unwind(|| function(&VALUES, 4));
    drop(panic::take_hook());

    // The fifth value is there to be read, so only the check can make the launch fail.
    let values = upload(&[&VALUES[..], &[14]].concat())?;
    let said = panic_of(|| {
        Ok(run!(
            gpu,
            kernel,
            (2, 3, 4),
            (4, 5, 6),
            (values.as_device_ptr(), 4usize, 4usize, 23 * 120 + 69u64)
        ))
    })?;
    ensure!(said.file.ends_with("src/speech.rs"), "{said}");
    expect((said.block, said.thread), ([1, 2, 3], [1, 2, 3]))?;
    // The module's Rust may not be this program's, and 1.96 no longer quotes a string that is sliced badly.
    let either_rust = |message: String| message.replace(") of `café`", " of string)");
    let on_host =
        receiver.try_recv()?.map(|(message, line, column)| (either_rust(message), line, column));
    expect(Some((either_rust(said.message), said.line, said.column)), on_host)
}

fn every_thread(gpu: &Gpu) -> Result<()> {
    let values = upload(&VALUES)?;
    let said = panic_of(|| {
        Ok(run!(
            gpu,
            "panic_in_index",
            4096,
            256,
            (values.as_device_ptr(), 4usize, 4usize, EVERY_THREAD)
        ))
    })?;
    expect(&*said.message, "index out of bounds: the len is 4 but the index is 4")
}

fn plain_cust(gpu: &Gpu) -> Result<()> {
    if gpu.ptx.is_empty() {
        return Err(crate::tests::Skip("the module came as machine code alone").into());
    }
    let (module, stream, values) =
        (Module::from_ptx(&gpu.ptx, &[])?, &gpu.stream, upload(&VALUES)?);
    let (outcome, printed) = captured(libc::STDERR_FILENO, || {
        // SAFETY: the arguments are the kernel's.
        unsafe {
            launch!(module.panic_in_assertion<<<3, 8, 0, stream>>>(values.as_device_ptr(), 4usize, 4usize, 21u64))
        }?;
        Ok(stream.synchronize())
    })?;
    std::mem::forget(module);
    let parts =
        ["speech.rs:", "block: [2,0,0], thread: [5,0,0]", "assertion failed: values.len() > four"];
    ensure!(
        outcome.is_err() && parts.iter().all(|part| printed.contains(part)),
        "{outcome:?}, with: {printed}"
    );
    Ok(())
}

/// Here it is the host library that prints.
fn beside_wgmma(gpu: &Gpu) -> Result<()> {
    let values = upload(&VALUES)?;
    let (outcome, printed) = captured(libc::STDERR_FILENO, || {
        let outcome = run!(
            gpu,
            "panic_in_index",
            9,
            99,
            (values.as_device_ptr(), 4usize, 4usize, EVERY_THREAD)
        );
        Ok(outcome.or(gpu.stream.synchronize()))
    })?;
    let said = warpkiln::take_panic().context("there is no record")?;
    expect(&*said.message, "index out of bounds: the len is 4 but the index is 4")?;
    expect((outcome.is_err(), printed), (true, format!("a kernel's {said}\n")))
}

fn trap_only(gpu: &Gpu) -> Result<()> {
    let values = upload(&VALUES)?;
    let (outcome, printed) = captured(libc::STDERR_FILENO, || {
        Ok(run!(
            gpu,
            "panic_in_equality",
            1,
            1,
            (values.as_device_ptr(), 4usize, 4usize, EVERY_THREAD)
        ))
    })?;
    expect((outcome.is_err(), printed, warpkiln::take_panic()), (true, String::new(), None))
}

/// What `work` returns, and what the process meanwhile wrote to that file descriptor.
fn captured<T>(descriptor: i32, work: impl FnOnce() -> Result<T>) -> Result<(T, String)> {
    let mut file = tempfile::tempfile()?;
    // SAFETY: these calls only flush the C library's streams and swap descriptors that are open.
    let outcome = unsafe {
        let saved = libc::dup(descriptor);
        libc::dup2(file.as_raw_fd(), descriptor);
        let outcome = work();
        libc::fflush(std::ptr::null_mut());
        libc::dup2(saved, descriptor);
        libc::close(saved);
        outcome
    };
    let mut text = String::new();
    file.rewind()?;
    file.read_to_string(&mut text)?;
    Ok((outcome?, text))
}
