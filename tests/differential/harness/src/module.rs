//! A built module on disk: files that share a name, one of which says what the others are.

use crate::Expected;
use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    fs::{self, File},
    io::Read,
    ops::Range,
    path::{Path, PathBuf},
};
use warpkiln_toolkit::store;

const DESCRIPTION: &str = "module";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Variant {
    /// The builder's defaults.
    Default,
    /// With FMA contraction, and libdevice in place of the `libm` crate.
    Fused,
    /// The dev profile, with line information.
    Dev,
    /// That, with libnvvm's optimiser off.
    Unoptimised,
    /// The dev profile, with variables for a debugger.
    Debug,
    /// Through libnvvm's compiler for compute_100 and later.
    Modern,
    /// For sm_90a.
    Hopper,
    /// As `Fused`, with trap-only panics and read-only data in constant memory.
    Switched,
}

impl Variant {
    /// Whether it fuses multiplies with adds.
    pub fn contracts(self) -> bool {
        matches!(self, Self::Fused | Self::Switched)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Suite {
    /// `tests/differential/language`.
    Language,
    /// `tests/device/library`.
    Library,
    /// `tests/device/legacy`.
    Legacy,
    /// One feature of `tests/differential/corpus`.
    Corpus(String),
    /// The [chains](crate::chains) of these seeds.
    Chains(Range<u64>),
    /// Kernels that the runner has no native code for. Their answers are in the file of this name.
    Recorded(String),
}

#[derive(Serialize, Deserialize)]
pub struct TestModule {
    #[serde(skip)]
    pub folder: PathBuf,
    pub name: String,
    pub suite: Suite,
    pub variant: Variant,
}

impl TestModule {
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let mut files = store::entries_named(folder, "");
        files.retain(|file| file.extension().is_some_and(|extension| extension == DESCRIPTION));
        files.iter().map(|file| Ok(Self { folder: folder.into(), ..read(file)? })).collect()
    }

    pub fn save(&self) -> Result<()> {
        write(&self.file(DESCRIPTION), self)
    }

    /// Such as `ptx`, `ll` or `sm_90.cubin`.
    pub fn file(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.name))
    }

    /// The contents of [`Self::file`], which in a bundle is compressed.
    pub fn read(&self, extension: &str) -> Option<Vec<u8>> {
        let unpack = || {
            let mut bytes = Vec::new();
            GzDecoder::new(File::open(self.file(&format!("{extension}.gz")))?)
                .read_to_end(&mut bytes)
                .map(|_| bytes)
        };
        fs::read(self.file(extension)).or_else(|_| unpack()).ok()
    }

    pub fn text(&self, extension: &str) -> Result<String> {
        let bytes = self
            .read(extension)
            .with_context(|| format!("cannot read {}", self.file(extension).display()))?;
        Ok(String::from_utf8(bytes)?)
    }
}

/// The modules for compute_100 use no instruction that Hopper lacks, so with another label it can check
/// the work of the compiler for later GPUs.
pub fn relabel_for_hopper(ptx: &str) -> String {
    ptx.replace(".target sm_100", ".target sm_90")
}

/// Each kernel's name and answers.
#[derive(Serialize, Deserialize)]
pub struct Recorded(pub Vec<(String, Expected)>);

impl Recorded {
    pub fn load(folder: &Path, name: &str) -> Result<Self> {
        read(&folder.join(format!("{name}.answers")))
    }

    pub fn save(&self, folder: &Path, name: &str) -> Result<()> {
        write(&folder.join(format!("{name}.answers")), self)
    }
}

fn read<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let parse = || anyhow::Ok(postcard::from_bytes(&fs::read(file)?)?);
    parse().with_context(|| format!("cannot read {}", file.display()))
}

fn write(file: &Path, value: &impl Serialize) -> Result<()> {
    Ok(store::write(file, &postcard::to_allocvec(value)?)?)
}
