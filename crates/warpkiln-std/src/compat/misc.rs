//! For debuggers and profilers.

/// Stops in an attached debugger. With none, it fails the launch.
#[inline(always)]
pub fn breakpoint() {
    // SAFETY: it touches no memory.
    unsafe { asm!("brkpt;") }
}

/// Adds one, for each warp, to the profiler's counter `prof_trigger_0N`.
///
/// # Panics
/// Unless `counter` is from 0 to 7.
#[inline(always)]
#[track_caller]
pub fn profiler_counter(counter: u32) {
    macro_rules! one_of {
        ($($number:literal)*) => {
            match counter {
                // SAFETY: it touches no memory.
                $($number => on_gpu!(unsafe { asm!(concat!("pmevent ", $number, ";")) }, else ()),)*
                _ => panic!("the profiler's counters are numbered from 0 to 7"),
            }
        };
    }
    one_of!(0 1 2 3 4 5 6 7)
}

/// The cycles that this multiprocessor has counted. Only a difference within one thread means anything.
/// On the CPU it counts nanoseconds.
#[inline(always)]
pub fn clock() -> u64 {
    #[cfg(not(target_os = "cuda"))]
    return std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    let cycles;
    // SAFETY: it only writes its result.
    unsafe { asm!("mov.u64 {}, %clock64;", out(reg64) cycles) };
    cycles
}
