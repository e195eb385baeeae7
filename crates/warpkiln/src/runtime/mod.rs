//! What the host does for a loaded module: it sets the stack and the heap, writes out what kernels print, and
//! keeps their panics.

pub mod attributes;
pub mod faults;
pub mod limits;
pub mod panic;
pub mod printing;

use crate::calls::{DriverError, Handle, call_driver};
use std::{
    ffi::{CString, c_char, c_void},
    io::{self, Write},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};
use warpkiln_abi::{runtime::Runtime, symbols};

/// The flag of a stream that does not wait for the default one.
pub const NON_BLOCKING: u32 = 1;

type Result<T = ()> = std::result::Result<T, DriverError>;

/// [`call_driver`], and then [`finish`].
macro_rules! call {
    ($name:ident $arguments:tt) => {
        $crate::runtime::finish(stringify!($name), $crate::calls::call_driver!($name $arguments))
    };
}
pub(crate) use call;

/// What follows every call of the function `name` whose status the program may see.
#[inline]
pub fn finish(name: &str, outcome: Result) -> Result {
    printing::catch_up();
    match outcome {
        Ok(())
            if matches!(
                name,
                "cuLaunchKernel" | "cuLaunchKernelEx" | "cuLaunchCooperativeKernel"
            ) =>
        {
            warpkiln_driver::witness::note_launch()
        }
        Ok(()) => {}
        Err(error) => {
            // These are called as things are dropped, and the status is then ignored.
            let is_cleanup =
                ["Destroy", "Free", "Release", "Unload"].iter().any(|word| name.contains(word));
            faults::note(current_context(), error, !is_cleanup);
        }
    }
    outcome
}

/// A loaded module.
struct Served {
    module: Handle,
    context: Handle,
    /// Unlike a handle, it is never used again.
    context_id: u64,
    /// The address of its [`Runtime`].
    runtime: Option<u64>,
    queue: Option<Arc<printing::Queue>>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

static SERVED: Mutex<Vec<Served>> = Mutex::new(Vec::new());

/// # Safety
/// The module has just been loaded, in the current context. `image` is its PTX or its cubin, if that is known.
pub unsafe fn serve(module: Handle, image: Option<&[u8]>) -> Result {
    // compute-sanitizer and cuda-gdb report a search for a static that is not there as an error of the program's.
    let may_have = |name: &str| {
        image.is_none_or(|image| memchr::memmem::find(image, name.as_bytes()).is_some())
    };
    // A driver that lacks these calls cannot run our modules either.
    let Ok(context_id) = id_of(current_context()) else { return Ok(()) };
    faults::check_at_exit();
    // SAFETY: the module is live, and if it is refused nothing else has its handle.
    unsafe {
        // Where the host's memory cannot be mapped, the module still runs, and the driver does the printing.
        if may_have(symbols::PANIC_RECORD) {
            _ = panic::connect(module);
        }
        let mut served =
            Served { module, context: current_context(), context_id, runtime: None, queue: None };
        let mut all = lock(&SERVED);
        let provided =
            if may_have(symbols::RUNTIME) { provide(module, &mut served, &all) } else { Ok(()) };
        match provided {
            Ok(()) => all.push(served),
            Err(_) => _ = call_driver!(cuModuleUnload(module => Handle)),
        }
        provided
    }
}

/// # Safety
/// As for [`serve`].
unsafe fn provide(module: Handle, served: &mut Served, others: &[Served]) -> Result {
    // SAFETY: the module is live.
    let Some((address, size)) = (unsafe { global(module, symbols::RUNTIME) })? else {
        return Ok(());
    };
    let mut runtime = Runtime::default();
    let (on_host, size) = (&raw mut runtime, size.min(size_of::<Runtime>()));
    // SAFETY: both sides have that many bytes, and any bytes are a `Runtime`.
    copy(|stream| unsafe {
        call!(cuMemcpyDtoHAsync_v2(on_host => *mut Runtime, address => u64, size => usize, stream => Handle))
    })?;
    if runtime.version != warpkiln_abi::VERSION {
        // The status can say no more than that the module is invalid.
        let mismatch = warpkiln_abi::mismatch("the module", runtime.version, "the warpkiln crate");
        _ = writeln!(io::stderr(), "warpkiln: {}", mismatch.as_str());
        return Err(DriverError::INVALID_IMAGE);
    }
    served.runtime = Some(address);
    limits::raise_for(&runtime, served.context_id)?;
    limits::tell(others.iter().chain([&*served]), served.context_id)?;
    if let Some((queue, on_gpu)) =
        (runtime.prints != 0).then(printing::Queue::open).and_then(Result::ok)
    {
        served.queue = Some(queue);
        write_word(address + std::mem::offset_of!(Runtime, print_queue) as u64, on_gpu)?;
    }
    Ok(())
}

/// To be called before unloading it, or another thread's load could write to its memory once that is freed.
#[must_use = "drop it after unloading"]
pub fn forget_module(module: Handle) -> Forgotten {
    forget(|served| served.module == module)
}

#[cfg(feature = "cust")]
pub fn forget_context(context: Handle) {
    forget(|served| served.context == context);
}

fn forget(is_gone: impl Fn(&Served) -> bool) -> Forgotten {
    Forgotten(lock(&SERVED).extract_if(.., |served| is_gone(served)).collect())
}

/// Their kernels can print until it is dropped.
pub struct Forgotten(Vec<Served>);

impl Drop for Forgotten {
    fn drop(&mut self) {
        // Closing a queue calls the driver, and the program never sees that status.
        faults::in_drop(|| {
            self.0.drain(..).filter_map(|served| served.queue).for_each(printing::Queue::close)
        });
    }
}

/// Null if there is none.
pub fn current_context() -> Handle {
    let mut context = Handle::NULL;
    // SAFETY: the signature is that of cuda.h, and the out-pointer is to a local.
    _ = unsafe { call_driver!(cuCtxGetCurrent(&mut context => *mut Handle)) };
    context
}

fn id_of(context: Handle) -> Result<u64> {
    let mut id = 0;
    // SAFETY: as above. A context that is destroyed is forgotten, and a primary one keeps its handle.
    unsafe { call_driver!(cuCtxGetId(context => Handle, &mut id => *mut u64)) }.map(|()| id)
}

/// The address and the size of a static.
///
/// # Safety
/// The module is live.
pub unsafe fn global(module: Handle, name: &str) -> Result<Option<(u64, usize)>> {
    let (name, mut address, mut size) = (CString::new(name).unwrap_or_default(), 0, 0);
    // SAFETY: as the caller promises, and the out-pointers are to locals.
    match unsafe {
        call!(cuModuleGetGlobal_v2(&mut address => *mut u64, &mut size => *mut usize, module => Handle, name.as_ptr() => *const c_char))
    } {
        Err(DriverError::NOT_FOUND) => Ok(None),
        found => found.map(|()| Some((address, size))),
    }
}

/// Makes a copy that has ended when this returns. It has a stream of its own, since launches in other streams do not
/// wait for the default one, and the caller's may be capturing.
fn copy(start: impl FnOnce(Handle) -> Result) -> Result {
    let mut stream = Handle::NULL;
    // SAFETY: the stream is made, used and destroyed here.
    unsafe {
        call!(cuStreamCreate(&mut stream => *mut Handle, NON_BLOCKING => u32))?;
        let copied = start(stream).and_then(|()| call!(cuStreamSynchronize(stream => Handle)));
        _ = call!(cuStreamDestroy_v2(stream => Handle));
        copied
    }
}

/// `address` is that of a word of a module's static.
fn write_word(address: u64, value: u64) -> Result {
    // SAFETY: the driver checks the address, and the copy ends before `value` does.
    copy(|stream| unsafe {
        call!(cuMemcpyHtoDAsync_v2(address => u64, &value => *const u64, 8 => usize, stream => Handle))
    })
}

/// Lets the current context's kernels use the host's memory, and returns their address for it.
///
/// # Safety
/// Those are whole pages, which stay allocated for as long as they are mapped.
unsafe fn map(start: *mut c_void, bytes: usize) -> Result<u64> {
    const DEVICE_MAP: u32 = 2;
    let mut on_gpu = 0;
    // SAFETY: as the caller promises.
    unsafe {
        match call!(cuMemHostRegister_v2(start => *mut c_void, bytes => usize, DEVICE_MAP => u32)) {
            Err(DriverError::HOST_MEMORY_ALREADY_REGISTERED) => {}
            other => other?,
        }
        call!(cuMemHostGetDevicePointer_v2(&mut on_gpu => *mut u64, start => *mut c_void, 0 => u32))
            .map(|()| on_gpu)
    }
}

/// The driver maps whole pages.
#[repr(C, align(4096))]
struct Pages<T>(T);

/// Zeroed, and left for the caller to free.
fn allocate_pages<T>() -> *mut T {
    let layout = std::alloc::Layout::new::<Pages<T>>();
    // SAFETY: both of the records that this is for have a size.
    let start = unsafe { std::alloc::alloc_zeroed(layout) };
    if start.is_null() { std::alloc::handle_alloc_error(layout) } else { start.cast() }
}
