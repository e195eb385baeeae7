use crate::{Error, Search, Verdict, inspect::STUB_STATUS};
use libloading::os::unix::Library;
use std::{
    ffi::{c_int, c_void},
    path::{Path, PathBuf},
    ptr::NonNull,
    sync::OnceLock,
};

/// The loaded driver library.
#[derive(Debug)]
pub struct Driver {
    path: PathBuf,
    version: u32,
    library: Library,
}

impl Driver {
    /// The process's one driver, found and loaded by the first call.
    pub fn get() -> Result<&'static Self, &'static Error> {
        static DRIVER: OnceLock<Result<Driver, Error>> = OnceLock::new();
        DRIVER.get_or_init(|| Self::load(&Search::current())).as_ref()
    }

    /// Loads the first real driver that `search` finds.
    pub fn load(search: &Search) -> Result<Self, Error> {
        search.first_that(Self::open)
    }

    /// The file that was loaded.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The newest CUDA release that this driver supports, as major and minor.
    pub fn cuda_version(&self) -> (u32, u32) {
        (self.version / 1000, self.version % 1000 / 10)
    }

    /// The address of one of the driver's functions, if this version has it.
    pub fn symbol(&self, name: &str) -> Option<NonNull<c_void>> {
        // SAFETY: the address is only read as an address.
        NonNull::new(unsafe { self.library.get::<*mut c_void>(name) }.ok()?.into_raw())
    }

    fn open(path: &Path) -> Result<Self, Verdict> {
        let unusable = |error: libloading::Error| {
            Verdict::Unusable(
                std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string),
            )
        };
        // SAFETY: the file defines the driver's API, and running its initialisers is the point.
        let library = unsafe { Library::new(path) }.map_err(unusable)?;
        let mut version = 0;
        // SAFETY: this is the signature in cuda.h, and the call is allowed before `cuInit`.
        let status = unsafe {
            library
                .get::<unsafe extern "C" fn(*mut c_int) -> c_int>("cuDriverGetVersion")
                .map_err(unusable)?(&mut version)
        };
        // A stub that some other compiler built may look different, but it answers the same.
        if status == c_int::from(STUB_STATUS) {
            return Err(Verdict::Stub);
        }
        Ok(Self { path: path.into(), version: version as u32, library })
    }
}
