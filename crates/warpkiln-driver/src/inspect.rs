//! Tells the driver from the link stub by reading the file, without loading it.

use object::{Architecture, Object, ObjectSection, ObjectSymbol, ReadCache, ReadRef};
use std::{
    fmt,
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
};

const HOST: Architecture =
    if cfg!(target_arch = "aarch64") { Architecture::Aarch64 } else { Architecture::X86_64 };

/// `CUDA_ERROR_STUB_LIBRARY`, which every function of the stub returns.
pub(crate) const STUB_STATUS: u8 = 34;

/// `mov eax, 34; ret` and `mov w0, #34; ret`.
const RETURN_STUB_STATUS: [&[u8]; 2] =
    [&[0xb8, STUB_STATUS, 0, 0, 0, 0xc3], &[0x40, 0x04, 0x80, 0x52, 0xc0, 0x03, 0x5f, 0xd6]];
/// `endbr64` and `bti c`, which hardened builds put first.
const LANDING_PADS: [[u8; 4]; 2] = [[0xf3, 0x0f, 0x1e, 0xfa], [0x5f, 0x24, 0x03, 0xd5]];

/// What a file that should be the driver turned out to be.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// A driver for this processor.
    Driver,
    /// The toolkit's link stub.
    Stub,
    /// Nothing is there.
    Missing,
    /// The path goes through this symbolic link, which leads nowhere.
    Dangling(PathBuf),
    /// A library for another processor, or a 32-bit one.
    WrongProcessor,
    /// Anything else, with the reason.
    Unusable(String),
}

impl Verdict {
    /// Examines the file at `path`.
    pub fn of(path: &Path) -> Self {
        match fs::metadata(path) {
            // Opening a pipe would block.
            Ok(metadata) if !metadata.is_file() => Self::Unusable("it is not a file".into()),
            Ok(_) => File::open(path).map_or_else(
                |cause| Self::Unusable(cause.to_string()),
                |file| Self::of_library(&ReadCache::new(file)),
            ),
            Err(cause)
                if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                let dangling = path.ancestors().find(|step| step.is_symlink() && !step.exists());
                dangling.map_or(Self::Missing, |link| Self::Dangling(link.into()))
            }
            Err(cause) => Self::Unusable(cause.to_string()),
        }
    }

    fn of_library(data: &ReadCache<File>) -> Self {
        let Ok(library) = object::File::parse(data) else {
            return Self::Unusable("it is not a shared library".into());
        };
        if library.architecture() != HOST {
            return Self::WrongProcessor;
        }
        let Some(init) = library
            .dynamic_symbols()
            .find(|symbol| symbol.name() == Ok("cuInit") && !symbol.is_undefined())
        else {
            return Self::Unusable("it does not define cuInit".into());
        };
        // Only the first bytes: the driver's code is tens of megabytes.
        let code = || {
            let section = library.section_by_index(init.section_index()?).ok()?;
            let offset = section.file_range()?.0 + init.address().checked_sub(section.address())?;
            data.read_bytes_at(offset, 12).ok()
        };
        if code().is_some_and(is_stub_code) { Self::Stub } else { Self::Driver }
    }
}

fn is_stub_code(code: &[u8]) -> bool {
    let code = LANDING_PADS.iter().find_map(|pad| code.strip_prefix(pad)).unwrap_or(code);
    RETURN_STUB_STATUS.iter().any(|body| code.starts_with(body))
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Driver => f.write_str("is the driver"),
            Self::Stub => f.write_str("is the toolkit's link stub, not a driver"),
            Self::Missing => f.write_str("does not exist"),
            Self::Dangling(link) => write!(f, "is behind the dangling link {}", link.display()),
            Self::WrongProcessor => f.write_str("is 32-bit or for another processor"),
            Self::Unusable(reason) => write!(f, "cannot be used: {reason}"),
        }
    }
}
