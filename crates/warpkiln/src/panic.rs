//! A kernel's panic, as a value. The kernel writes it into the host's own memory, since a panic spoils
//! the context and everything in it.

use crate::status;
use cuda_std::panic_record::{Record, WRITTEN};
use cust::{
    error::{CudaError, CudaResult},
    memory::CopyDestination,
    module::Module,
    sys::{self, CUresult},
};
use std::{
    alloc::{self, Layout},
    collections::BTreeMap,
    ffi::CStr,
    fmt,
    io::{self, Write},
    ptr,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{
            AtomicU32,
            Ordering::{AcqRel, Acquire},
        },
    },
};

/// What the first thread to panic said, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelPanic {
    /// The message. One that is cut short ends in `[...]`.
    pub message: String,
    /// The source file, as `file!()` gives it.
    pub file: String,
    /// The line in that file.
    pub line: u32,
    /// The column in that line.
    pub column: u32,
    /// The block's position in the grid.
    pub block: [u32; 3],
    /// The thread's position in the block.
    pub thread: [u32; 3],
}

impl fmt::Display for KernelPanic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, file, line, column, block, thread } = self;
        write!(
            f,
            "thread {thread:?} of block {block:?} panicked at {file}:{line}:{column}: {message}"
        )
    }
}

impl std::error::Error for KernelPanic {}

const EMPTY: u32 = 0;
const PRINTED: u32 = 2;

/// The driver maps whole pages.
#[repr(C, align(4096))]
struct Page(Record);

/// The address of each context's record. They are never freed, so a kernel can always write to one.
fn records() -> MutexGuard<'static, BTreeMap<usize, usize>> {
    static RECORDS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());
    RECORDS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets [`take_panic`] see the panics of a module of the current context. [`load_ptx`](crate::load_ptx)
/// does this itself.
pub fn watch_panics(module: &Module) -> CudaResult<()> {
    let mut pointer = match module.get_global::<u64>(c"__warpkiln_panic_record") {
        // Nothing in it can panic, or it only traps.
        Err(CudaError::NotFound) => return Ok(()),
        other => other?,
    };
    let (mut context, mut on_gpu) = (ptr::null_mut(), 0);
    // SAFETY: the out-pointers are to locals, and the record is a whole allocation that is never freed.
    unsafe {
        status::check(sys::cuCtxGetCurrent(&mut context))?;
        let record = *records().entry(context.addr()).or_insert_with(new_record);
        let record = ptr::with_exposed_provenance_mut(record);
        // A new context may have the handle of one that is gone, so this is tried every time.
        match sys::cuMemHostRegister_v2(
            record,
            size_of::<Page>(),
            sys::CU_MEMHOSTREGISTER_DEVICEMAP,
        ) {
            CUresult::CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED => {}
            other => status::check(other)?,
        }
        status::check(sys::cuMemHostGetDevicePointer_v2(&mut on_gpu, record, 0))?;
    }
    pointer.copy_from(&on_gpu)
}

fn new_record() -> usize {
    let layout = Layout::new::<Page>();
    // SAFETY: the layout has a size.
    let record = unsafe { alloc::alloc_zeroed(layout) };
    if record.is_null() {
        alloc::handle_alloc_error(layout);
    }
    record.expose_provenance()
}

/// The panic that made a launch fail, once. It is still there after the
/// context has been dropped.
///
/// ```no_run
/// # fn wait(stream: &warpkiln::cust::stream::Stream) -> Result<(), Box<dyn std::error::Error>> {
/// if let Err(error) = stream.synchronize() {
///     return Err(warpkiln::take_panic().map_or(error.into(), Into::into));
/// }
/// # Ok(()) }
/// ```
pub fn take_panic() -> Option<KernelPanic> {
    advance(None, &[WRITTEN, PRINTED], EMPTY)
}

/// [`take_panic`] for the context with this handle.
pub(crate) fn take_panic_of(context: usize) -> Option<KernelPanic> {
    advance(Some(context), &[WRITTEN, PRINTED], EMPTY)
}

/// For a launch that ended in a bare trap. A module with `wgmma` in it leaves the printing to the host.
pub(crate) fn print_unless_the_driver_has() {
    if let Some(panic) = advance(None, &[WRITTEN], PRINTED) {
        // Unlike `eprintln!`, this cannot panic, and it runs inside a C function.
        _ = writeln!(io::stderr(), "a kernel's {panic}");
    }
}

/// Reads the first record that is in one of these states, and puts it in another.
fn advance(context: Option<usize>, from: &[u32], to: u32) -> Option<KernelPanic> {
    let mut records = records().clone();
    records.retain(|&own, _| context.is_none_or(|context| context == own));
    records.into_values().find_map(|address| {
        let record = ptr::with_exposed_provenance_mut::<Record>(address);
        // SAFETY: the record is never freed, and any bytes are one. The GPU sets the state last, and then
        // writes no more.
        let Record { line, column, block, thread, file, message, .. } = unsafe {
            let state = AtomicU32::from_ptr(&raw mut (*record).state);
            state
                .fetch_update(AcqRel, Acquire, |state| from.contains(&state).then_some(to))
                .ok()?;
            record.read()
        };
        let [file, message] = [file, message].map(|bytes| {
            let text = CStr::from_bytes_until_nul(&bytes).map_or(&bytes[..], CStr::to_bytes);
            String::from_utf8_lossy(text).into_owned()
        });
        Some(KernelPanic { message, file, line, column, block, thread })
    })
}
