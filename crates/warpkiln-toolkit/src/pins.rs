//! The pinned versions, from `pins.json`.

use crate::{CudaRelease, Error, Result};
use serde::Deserialize;
use std::{collections::BTreeMap, sync::LazyLock};

/// The contents of `pins.json`.
pub static PINS: LazyLock<Pins> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../pins.json")).expect("pins.json matches `Pins`")
});

#[derive(Debug, Deserialize)]
pub struct Pins {
    pub rust: RustPins,
    pub cuda: CudaPins,
}

#[derive(Debug, Deserialize)]
pub struct RustPins {
    /// The release that compiles kernels when the user's own is untested.
    pub stable: String,
    /// The latest release that the tests cover.
    pub newest: String,
    /// The date of the nightly that the flake has.
    pub nightly: String,
    /// The major versions of LLVM whose C API and IR the back end knows.
    pub llvm: Vec<u64>,
}

#[derive(Debug, Deserialize)]
pub struct CudaPins {
    pub default: CudaRelease,
    pub releases: BTreeMap<CudaRelease, CudaPin>,
    pub architectures: Vec<Architectures>,
}

/// Those that the same releases of CUDA can compile for.
#[derive(Debug, Deserialize)]
pub struct Architectures {
    from: Option<CudaRelease>,
    until: Option<CudaRelease>,
    /// Without their `sm_`.
    pub names: Vec<String>,
}

impl Architectures {
    /// Whether that release has them.
    pub fn are_in(&self, release: CudaRelease) -> bool {
        self.from.is_none_or(|from| from <= release)
            && self.until.is_none_or(|until| release <= until)
    }
}

#[derive(Debug, Deserialize)]
pub struct CudaPin {
    /// The exact version of NVIDIA's compiler packages.
    pub version: String,
    /// The Python wheels that together hold libnvvm, libdevice and ptxas.
    pub wheels: Vec<String>,
    /// The version of the runtime's headers, for C++.
    pub runtime: String,
    /// That of CUB, Thrust and libcu++.
    pub cccl: String,
}

impl CudaPins {
    /// The pin of one release.
    pub fn get(&self, release: CudaRelease) -> Result<&CudaPin> {
        self.releases.get(&release).ok_or_else(|| Error::UnpinnedRelease {
            release,
            pinned: self.releases.keys().map(ToString::to_string).collect(),
        })
    }

    /// The oldest supported release.
    pub fn oldest(&self) -> CudaRelease {
        self.releases.keys().copied().min().unwrap_or(self.default)
    }

    /// The newest supported release.
    pub fn newest(&self) -> CudaRelease {
        self.releases.keys().copied().max().unwrap_or(self.default)
    }
}
