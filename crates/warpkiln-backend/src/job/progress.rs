//! How far a job has come. The worker leaves this in the job's folder, since the parent cannot ask a process that
//! has crashed.

use serde::{Deserialize, Serialize};
use std::{fmt, fs, io::Write, mem::MaybeUninit, path::Path, time::Duration};
use warpkiln_toolkit::IoContext;

const FILE: &str = "progress.json";

/// A run of passes with one purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Serialize, Deserialize)]
pub enum Stage {
    Link,
    Lower,
    Optimise,
    Validate,
    Legalise,
    Print,
    Libnvvm,
    Check,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The start of one pass, and what the worker had used by then.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub stage: Stage,
    pub pass: String,
    pub processor_time: Duration,
    pub peak_memory_kib: u64,
}

impl Progress {
    /// An entry for each pass that the last job in `folder` began.
    pub fn of_job_in(folder: &Path) -> Vec<Self> {
        let lines = fs::read_to_string(folder.join(FILE)).unwrap_or_default();
        lines.lines().map_while(|line| serde_json::from_str(line).ok()).collect()
    }

    pub(crate) fn clear(folder: &Path) {
        _ = fs::remove_file(folder.join(FILE));
    }

    pub(crate) fn record(folder: &Path, stage: Stage, pass: &str) -> warpkiln_toolkit::Result<()> {
        let mut usage = MaybeUninit::<libc::rusage>::zeroed();
        // SAFETY: a zeroed `rusage` is valid, and the call only fills it in.
        let usage = unsafe {
            libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr());
            usage.assume_init()
        };
        let duration =
            |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        let entry = Self {
            stage,
            pass: pass.into(),
            processor_time: duration(usage.ru_utime) + duration(usage.ru_stime),
            peak_memory_kib: usage.ru_maxrss as u64,
        };
        let (path, line) = (folder.join(FILE), format!("{}\n", serde_json::json!(entry)));
        let file = fs::File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(line.as_bytes())).cannot("write", path)
    }
}
