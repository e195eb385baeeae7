use crate::{
    CallError, Candidate, DriverFiles, Error, Origin, Search, Verdict, files::RUNTIME_LIBRARIES,
    inspect::STUB_STATUS, search::LIBCUDA, versions,
};
use libloading::os::unix::Library;
use std::{
    ffi::{CStr, OsStr, c_int, c_void},
    mem::MaybeUninit,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    ptr::NonNull,
    sync::OnceLock,
};

/// The loaded driver library.
#[derive(Debug)]
pub struct Driver {
    path: PathBuf,
    origin: Origin,
    root: PathBuf,
    version: u32,
    pub(crate) kernel_module: Option<String>,
    library: Library,
}

impl Driver {
    /// The process's one driver, which is the one that it has already loaded, if any.
    pub fn get() -> Result<&'static Self, &'static Error> {
        static DRIVER: OnceLock<Result<Driver, Error>> = OnceLock::new();
        DRIVER
            .get_or_init(|| {
                Self::adopt_or_load(&Search::current()).inspect(Self::load_own_libraries)
            })
            .as_ref()
    }

    fn adopt_or_load(search: &Search) -> Result<Self, Error> {
        // Two copies would each have their own contexts and memory.
        if let Some(driver) = already_loaded().and_then(|loaded| Self::open(&loaded, search).ok()) {
            let is_same =
                |named: &PathBuf| named.canonicalize().ok() == driver.path.canonicalize().ok();
            return match search.setting.as_ref().map(|_| search.find()).transpose()? {
                Some(named) if !is_same(&named) => {
                    Err(Error::AnotherIsLoaded { named, loaded: driver.path })
                }
                _ => Ok(driver),
            };
        }
        Self::load(search)
    }

    /// Loads the first real driver that `search` finds.
    pub fn load(search: &Search) -> Result<Self, Error> {
        // A toolkit's compat/libcuda.so.1 is newer than the kernel module on purpose, and works on some
        // GPUs. Only the driver can say, so it is asked.
        let fitting = search.first_that(|candidate| {
            let driver = Self::open(candidate, search)?;
            let versions =
                versions::library_version(&driver.path).zip(driver.kernel_module.clone());
            if versions.is_some_and(|(library, module)| library != module)
                && matches!(driver.start(), Err(CallError::Mismatch { .. }))
            {
                return Err(Verdict::Unusable("it does not fit the kernel module".into()));
            }
            Ok(driver)
        });
        // If none fits, `start` explains the first.
        fitting.or_else(|_| search.first_that(|candidate| Self::open(candidate, search)))
    }

    /// Why this file was tried.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// This driver's other libraries, and its `nvidia-smi`.
    pub fn files(&self) -> DriverFiles {
        DriverFiles::beside(&self.path, self.origin, &self.root)
    }

    /// The driver opens these by name, which fails where the loader does not know their folder, as
    /// with Nix on another distribution. A library that is already loaded is found by its name anywhere.
    fn load_own_libraries(&self) {
        let (files, version) = (self.files(), versions::library_version(&self.path));
        for file in
            RUNTIME_LIBRARIES.iter().filter_map(|stem| files.library(stem, version.as_deref()))
        {
            // SAFETY: the driver would load the same file itself. A failure is the driver's to report,
            // if it turns out to need the library.
            std::mem::forget(unsafe { Library::new(file) });
        }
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

    fn open(Candidate { path, origin, .. }: &Candidate, search: &Search) -> Result<Self, Verdict> {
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
        let kernel_module = versions::kernel_module_version(&search.root);
        Ok(Self {
            path: path.into(),
            origin: *origin,
            root: search.root.clone(),
            version: version as u32,
            kernel_module,
            library,
        })
    }
}

/// The libcuda that the program, or another of its libraries, has loaded. It may be the stub.
fn already_loaded() -> Option<Candidate> {
    // SAFETY: this loads nothing, and the function's address is only compared. The name is the loader's own C string.
    let path = unsafe {
        let library = Library::open(Some(LIBCUDA), libc::RTLD_NOLOAD | libc::RTLD_LAZY).ok()?;
        let mut found = MaybeUninit::<libc::Dl_info>::zeroed();
        libc::dladdr(
            library.get::<*mut c_void>("cuDriverGetVersion").ok()?.into_raw(),
            found.as_mut_ptr(),
        );
        let name = NonNull::new(found.assume_init().dli_fname.cast_mut())?;
        PathBuf::from(OsStr::from_bytes(CStr::from_ptr(name.as_ptr()).to_bytes()))
    };
    Candidate::examine([(path, Origin::Loaded)])
        .find(|candidate| candidate.verdict != Verdict::Stub)
}
