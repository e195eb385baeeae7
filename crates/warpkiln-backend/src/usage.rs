//! What each stage cost, kept in the job's folder.

use crate::Stage;
use serde::{Deserialize, Serialize};
use std::{mem::MaybeUninit, time::Duration};

/// The worker's use of the machine, up to the start of a stage.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub stage: Stage,
    pub processor_time: Duration,
    pub peak_memory_kib: u64,
}

impl Usage {
    pub(crate) fn before(stage: Stage) -> Self {
        let mut usage = MaybeUninit::<libc::rusage>::zeroed();
        // SAFETY: a zeroed `rusage` is valid, and the call only fills it in.
        let usage = unsafe {
            libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr());
            usage.assume_init()
        };
        let duration =
            |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        let processor_time = duration(usage.ru_utime) + duration(usage.ru_stime);
        Self { stage, processor_time, peak_memory_kib: usage.ru_maxrss as u64 }
    }
}
