use crate::cases::*;
use std::{env, process::Command};
use warpkiln::{Error, Result, prelude::*};

/// A panic spoils a GPU for its process, so there the test runs again in a process of its own. A sanitizer would count
/// the panic as a finding, so under one the test runs on the CPU executor.
fn panics(test: &str, message: &str, line: Option<u32>, work: impl FnOnce(&Device) -> Result<()>) {
    const IN_CHILD: &str = "ALGORITHMS_IN_CHILD";
    let device = if is_sanitized() { Device::cpu() } else { device() };
    if !device.is_cpu() && env::var_os(IN_CHILD).is_none() {
        let mut child = Command::new(env::current_exe().unwrap());
        let output = child
            .args(["--exact", &format!("failures::{test}")])
            .env(IN_CHILD, "1")
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        return assert!(output.status.success() && text.contains("1 passed"), "{text}");
    }
    let outcome = work(&device).and_then(|()| device.synchronize());
    let Err(Error::Panic(panic)) = outcome else { panic!("the outcome is {outcome:?}") };
    assert!(panic.message.contains(message), "{panic}");
    assert!(
        line.is_none_or(|line| panic.line == line && panic.file.ends_with("failures.rs")),
        "{panic}"
    );
}

/// On a GPU, thousands of blocks come after the one that panics, and wait for it.
fn length(device: &Device) -> u32 {
    if is_small(device) { 50_000 } else { 1 << 26 }
}

#[test]
fn a_panic_in_a_filter_ends_the_launch() {
    panics("a_panic_in_a_filter_ends_the_launch", "divide by zero", Some(line!() + 1), |device| {
        device.iter(0..length(device)).filter(|&i| 100 / (i ^ 20_000) > 1).map(drop)
    })
}

#[test]
fn a_panic_in_a_look_back_ends_the_launch() {
    // No warp or tile reaches this sum by itself.
    panics("a_panic_in_a_look_back_ends_the_launch", "too much", Some(line!() + 1), |device| {
        let add = |a: u32, b: u32| Some(a + b).filter(|&sum| sum < 20_000).expect("too much");
        device.iter(0..length(device)).map(|_| 1).inclusive_scan(add).map(drop)
    })
}

#[test]
fn offsets_that_decrease_are_a_panic() {
    panics("offsets_that_decrease_are_a_panic", "segment 1 is 9..4", None, |device| {
        device
            .iter(0..10)
            .segmented_reduce(&device.upload(&[0u32, 9, 4, 10])?, 0, u32::max)
            .map(drop)
    })
}

#[test]
fn lengths_that_do_not_fit_are_errors() -> Result<()> {
    let device = device();
    let (mut three, mut two, mut count) =
        (device.upload(&[3u32, 2, 1])?, device.upload(&[5u32, 4])?, device.zeroed(1)?);
    let outcomes = [
        three.sort_with(&mut two),
        three.collect_into(&mut two),
        three.unique_into(&mut two, &mut count),
        three.scatter_into(&two, &mut device.zeroed(9)?),
        three.inclusive_scan_by_key(&two, u32::then).map(drop),
        three.segmented_reduce(two.view(..0), 0, u32::then).map(drop),
    ];
    for outcome in outcomes {
        assert!(matches!(outcome, Err(Error::Misuse(_))), "{outcome:?}");
    }
    assert_same(&three, &[3, 2, 1]);
    assert_same(&two, &[5, 4]);
    Ok(())
}
