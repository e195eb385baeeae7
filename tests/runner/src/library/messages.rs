//! What panics and `println!` say, on the process's own standard streams and in the launch's error.

use super::{Check, Library, Named, named, run};
use crate::{gpu::expect, tests::Skip};
use anyhow::{Context, Result, bail, ensure};
use cuda_std::launcher::{SafeKernel, Signature};
use device_library::messages::*;
use differential_harness::Variant;
use std::{
    io::{Read, Seek},
    os::fd::AsRawFd,
    panic,
    sync::mpsc,
};
use warpkiln::{
    Error, KernelPanic, Launch,
    cust::{error::CudaError, launch, module::Module},
};

pub const TESTS: &[Named] = &[
    ("println", |library| {
        let printed = captured(libc::STDOUT_FILENO, || {
            Ok(run!(library, PrintLinesKernel, Launch::new(1, 1), (5))?)
        })?
        .1;
        expect(printed, expected_lines(5))
    }),
    ("println_from_every_thread", |library| {
        let launch = || Ok(run!(library, PrintFromEveryThreadKernel, Launch::new(3, 100), ())?);
        let mut expected: Vec<_> = (0..300).map(|rank| format!("thread {rank} of 300")).collect();
        let mut lines: Vec<_> =
            captured(libc::STDOUT_FILENO, launch)?.1.lines().map(String::from).collect();
        expected.sort();
        lines.sort();
        expect(lines, expected)
    }),
];

const VALUES: [u32; 4] = [10, 11, 12, 13];

const AS_ON_THE_HOST: [Named; PANICS.len()] = [
    ("panic_in_index", as_on_the_host::<PanicInIndexKernel>),
    ("panic_in_range", as_on_the_host::<PanicInRangeKernel>),
    ("panic_in_none", as_on_the_host::<PanicInNoneKernel>),
    ("panic_in_expect", as_on_the_host::<PanicInExpectKernel>),
    ("panic_in_error", as_on_the_host::<PanicInErrorKernel>),
    ("panic_in_plain_error", as_on_the_host::<PanicInPlainErrorKernel>),
    ("panic_in_assertion", as_on_the_host::<PanicInAssertionKernel>),
    ("panic_in_numbers", as_on_the_host::<PanicInNumbersKernel>),
    ("panic_in_floats", as_on_the_host::<PanicInFloatsKernel>),
    ("panic_in_equality", as_on_the_host::<PanicInEqualityKernel>),
    ("panic_in_inequality", as_on_the_host::<PanicInInequalityKernel>),
    ("panic_in_division", as_on_the_host::<PanicInDivisionKernel>),
    ("panic_in_text", as_on_the_host::<PanicInTextKernel>),
];

/// What a GPU makes of a panic that it cannot show whole, and of other loaders.
const ON_A_GPU: &[Named] = &[
    ("panic_with_plain_cust", plain_cust),
    ("breakpoint", |library| {
        expect(run!(library, unsafe MisuseKernel, Launch::new(1, 1), (8)).is_err(), true)
    }),
    ("panic_nested_too_deeply", nested_too_deeply),
    ("panic_at_length", |library| {
        cut_short::<PanicAtLengthKernel>(library, &format!("{:-<1017}", "long"))
    }),
    ("panic_through_pointer", |library| cut_short::<PanicThroughPointerKernel>(library, "before ")),
    ("panic_while_panicking", |library| cut_short::<PanicWhilePanickingKernel>(library, "outer ")),
    ("panic_nested_twice", |library| cut_short::<PanicNestedTwiceKernel>(library, "outer ")),
];

pub fn faults(variant: Option<Variant>) -> Vec<(String, Check)> {
    let mut tests = match variant {
        Some(Variant::Switched) => named(&[&[("trap_only", trap_only)]]),
        Some(Variant::Hopper) => named(&[&[("panic_beside_wgmma", beside_wgmma)]]),
        _ => named(&[&AS_ON_THE_HOST]),
    };
    if variant == Some(Variant::Default) {
        tests.extend(named(&[ON_A_GPU]));
    }
    if variant.is_none_or(|variant| variant == Variant::Default) {
        tests.extend(named(&[&[("panic_in_every_thread", every_thread)]]));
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
            tests.push((
                format!("misuse_{which}"),
                Box::new(move |library| misuse(library, which, expected)),
            ));
        }
    }
    tests
}

fn misuse(library: &Library, which: usize, expected: &str) -> Result<()> {
    let launch = || Ok(run!(library, unsafe MisuseKernel, Launch::new(1, 64), (which)));
    // The executor sees for itself which threads never come.
    if library.device.is_cpu() && which == 0 {
        let outcome = launch()?;
        ensure!(
            matches!(&outcome, Err(Error::Stuck { report, .. }) if report.contains("messages.rs")),
            "{outcome:?}"
        );
        return Ok(());
    }
    let said = panic_of(library, launch)?;
    ensure!(said.message.contains(expected) && said.file.ends_with("messages.rs"), "{said}");
    Ok(())
}

fn cut_short<K: Signature<fn(usize)> + SafeKernel>(library: &Library, start: &str) -> Result<()> {
    let said = panic_of(library, || Ok(run!(library, K, Launch::new(1, 1), (4))))?;
    expect(said.message, format!("{start} [...]"))
}

fn nested_too_deeply(library: &Library) -> Result<()> {
    let outcome = run!(library, PanicNestedTooDeeplyKernel, Launch::new(1, 1), (4));
    ensure!(
        matches!(outcome, Err(Error::Driver { error, .. }) if error == CudaError::LaunchFailed),
        "{outcome:?}"
    );
    expect(warpkiln::take_panic(), None)
}

/// The error of a launch that panics. It must also have been printed, once.
pub fn panic_of(
    library: &Library,
    launch: impl FnOnce() -> Result<warpkiln::Result<()>>,
) -> Result<KernelPanic> {
    let (outcome, printed) = captured(libc::STDERR_FILENO, launch)?;
    let Err(Error::Panic(record)) = outcome else { bail!("the launch gave {outcome:?}") };
    let KernelPanic { message, file, line, column, block: [x, y, z], thread: [i, j, k], .. } =
        &*record;
    let place = match library.device.is_cpu() {
        true => format!("panicked at {file}:{line}:{column}"),
        false => {
            format!("{file}:{line}: a kernel panicked: block: [{x},{y},{z}], thread: [{i},{j},{k}]")
        }
    };
    // The driver has a limit of its own on the length.
    let start: String = message.chars().take(120).collect();
    ensure!(
        printed.matches("panicked").count() == 1
            && printed.contains(&place)
            && printed.contains(&start),
        "{record}, but this was printed: {printed}"
    );
    if !library.device.is_cpu() {
        expect([warpkiln::take_panic(), warpkiln::take_panic()], [Some((*record).clone()), None])?;
    }
    Ok(*record)
}

fn as_on_the_host<K: Signature<fn(&[u32], usize, u64)> + SafeKernel>(
    library: &Library,
) -> Result<()> {
    let (_, function) =
        PANICS.iter().find(|(name, _)| *name == K::NAME).context("it is not listed")?;
    let ((sender, receiver), earlier_hook) = (mpsc::channel(), panic::take_hook());
    panic::set_hook(Box::new(move |info| {
        _ = sender.send(
            info.location()
                .zip(info.payload_as_str())
                .map(|(at, said)| (said.to_owned(), at.line(), at.column())),
        );
    }));
    _ = panic::catch_unwind(|| function(&VALUES, 4));
    panic::set_hook(earlier_hook);

    // The fifth value is there to be read, so only the check can make the launch fail.
    let values = library.device.upload(&[&VALUES[..], &[14]].concat())?;
    let launch = Launch::new((2, 3, 4), (4, 5, 6));
    let said =
        panic_of(library, || Ok(run!(library, K, launch, (values.view(..4), 4, 23 * 120 + 69))))?;
    ensure!(said.file.ends_with("src/messages.rs"), "{said}");
    expect((said.block, said.thread), ([1, 2, 3], [1, 2, 3]))?;
    // The module's Rust may not be this program's, and 1.96 no longer quotes a string that is sliced badly.
    let either_rust = |message: String| message.replace(") of `café`", " of string)");
    let on_host =
        receiver.try_recv()?.map(|(message, line, column)| (either_rust(message), line, column));
    expect(Some((either_rust(said.message), said.line, said.column)), on_host)
}

fn every_thread(library: &Library) -> Result<()> {
    let (values, launch) = (library.device.upload(&VALUES)?, Launch::new(4096, 256));
    let said = panic_of(library, || {
        Ok(run!(library, PanicInIndexKernel, launch, (&values, 4, EVERY_THREAD)))
    })?;
    expect(&*said.message, "index out of bounds: the len is 4 but the index is 4")
}

fn plain_cust(library: &Library) -> Result<()> {
    if library.ptx.is_empty() {
        return Err(Skip("the module came as machine code alone").into());
    }
    let (values, (_, stream)) =
        (library.device.upload(&VALUES)?, library.raw("panic_in_assertion")?);
    let module = Module::from_ptx(&library.ptx, &[])?;
    let (outcome, printed) = captured(libc::STDERR_FILENO, || {
        // SAFETY: the arguments are the kernel's.
        unsafe {
            launch!(module.panic_in_assertion<<<3, 8, 0, stream>>>(values.as_device_ptr(), 4usize, 4usize, 21u64))
        }?;
        Ok(stream.synchronize())
    })?;
    std::mem::forget(module);
    let parts = [
        "messages.rs:",
        "block: [2,0,0], thread: [5,0,0]",
        "assertion failed: values.len() > four",
    ];
    ensure!(
        outcome.is_err() && parts.iter().all(|part| printed.contains(part)),
        "{outcome:?}, with: {printed}"
    );
    Ok(())
}

/// Here it is the host library that prints.
fn beside_wgmma(library: &Library) -> Result<()> {
    let (values, launch) = (library.device.upload(&VALUES)?, Launch::new(9, 99));
    let (outcome, printed) = captured(libc::STDERR_FILENO, || {
        Ok(run!(library, PanicInIndexKernel, launch, (&values, 4, EVERY_THREAD))
            .or(library.device.synchronize()))
    })?;
    let Err(Error::Panic(said)) = outcome else { bail!("the launch gave {outcome:?}") };
    expect(&*said.message, "index out of bounds: the len is 4 but the index is 4")?;
    expect(printed, format!("a kernel's {said}\n"))
}

fn trap_only(library: &Library) -> Result<()> {
    let (values, launch) = (library.device.upload(&VALUES)?, Launch::new(1, 1));
    let (outcome, printed) = captured(libc::STDERR_FILENO, || {
        Ok(run!(library, PanicInEqualityKernel, launch, (&values, 4, EVERY_THREAD)))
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
