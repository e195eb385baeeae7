use crate::{Candidate, LIBCUDA_SETTING, Verdict};
use std::path::PathBuf;

/// Why there is no driver to use.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No place had one.
    #[error("found no NVIDIA driver (libcuda.so.1)\n{}help: {}", describe(candidates), remedy(candidates, *gpu_present))]
    NotFound {
        /// Every place that was tried.
        candidates: Vec<Candidate>,
        /// Whether NVIDIA's control device is there all the same.
        gpu_present: bool,
    },

    /// The explicit setting is wrong. No other place is tried then.
    #[error(
        "{LIBCUDA_SETTING} names {}, which {}\nhelp: name the driver's libcuda.so.1, or unset {LIBCUDA_SETTING}",
        .0.path.display(), .0.verdict
    )]
    BadSetting(Candidate),

    /// The setting names one driver, and the process has another.
    #[error(
        "{LIBCUDA_SETTING} names {named}, but this process has already loaded {loaded}, and cannot have two\n\
         help: unset {LIBCUDA_SETTING}, or start the program with `warpkiln exec`, so that its other libraries find the same one"
    )]
    AnotherIsLoaded {
        /// What the setting names.
        named: PathBuf,
        /// What the process has.
        loaded: PathBuf,
    },
}

impl Error {
    /// Whether this machine simply has no GPU, as opposed to a fault in its set-up.
    pub fn is_no_gpu(&self) -> bool {
        matches!(self, Self::NotFound { gpu_present: false, .. })
    }
}

fn describe(candidates: &[Candidate]) -> String {
    let (missing, rejected): (Vec<_>, Vec<_>) =
        candidates.iter().partition(|candidate| candidate.verdict == Verdict::Missing);
    let mut text = String::new();
    for Candidate { path, origin, verdict } in rejected {
        text += &format!("  - {} (from {origin}) {verdict}\n", path.display());
    }
    let folders: Vec<_> = missing
        .iter()
        .filter_map(|candidate| Some(candidate.path.parent()?.display().to_string()))
        .collect();
    text + &format!("  - there is none in ld.so.cache or in {}\n", folders.join(", "))
}

fn remedy(candidates: &[Candidate], gpu_present: bool) -> String {
    if gpu_present {
        return format!(
            "/dev/nvidiactl is here, so only the driver's library is missing; install it, show it to this \
             container or sandbox, or set {LIBCUDA_SETTING} to it"
        );
    }
    let only_stub = candidates.iter().any(|candidate| candidate.verdict == Verdict::Stub);
    format!(
        "{}install NVIDIA's driver (in WSL, the Windows one; for a container, pass the GPU in), \
         or set {LIBCUDA_SETTING} to its libcuda.so.1",
        if only_stub { "a CUDA toolkit does not include the driver; " } else { "" }
    )
}
