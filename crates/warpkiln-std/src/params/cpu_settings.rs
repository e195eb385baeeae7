//! They are here because a host program names them, and is compiled for the GPU too, as the executor is not.

use std::{thread, time::Duration};

/// How the CPU executor runs kernels.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CpuSettings {
    /// The most host threads, which is at first the number of cores. With 1, a debugger can follow a launch, and
    /// what it prints comes in the same order each time.
    pub threads: usize,
    /// Whether a race, or a read of unset shared memory, is an error. It is at first.
    pub finds_races: bool,
    /// How long all threads may poll atomics that never change, before that is an error. It is at first 5 seconds.
    pub patience: Duration,
}

impl Default for CpuSettings {
    fn default() -> Self {
        let threads = thread::available_parallelism().map_or(1, usize::from);
        Self { threads, finds_races: true, patience: Duration::from_secs(5) }
    }
}
