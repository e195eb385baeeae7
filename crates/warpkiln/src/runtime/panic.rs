//! A kernel's panic, as a value. The kernel writes it into the host's own memory, since a panic spoils
//! the context and everything in it.

use super::{Pages, allocate_pages, current_context, global, lock, map, write_word};
use crate::calls::Handle;
use std::{
    collections::BTreeMap,
    ffi::CStr,
    fmt,
    io::{self, Write},
    ptr,
    sync::{
        Mutex,
        atomic::{
            AtomicU32,
            Ordering::{AcqRel, Acquire},
        },
    },
};
use warpkiln_abi::{runtime::PanicRecord, symbols};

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

const WRITTEN: u32 = PanicRecord::WRITTEN;
const PRINTED: u32 = 2;
const TAKEN: u32 = 3;

/// The address of each context's record. They are never freed, so a kernel can always write to one.
static RECORDS: Mutex<BTreeMap<Handle, usize>> = Mutex::new(BTreeMap::new());

/// # Safety
/// The module is live, in the current context.
pub unsafe fn connect(module: Handle) -> super::Result {
    // SAFETY: as the caller promises. Without the static, nothing in it can panic, or it only traps.
    let Some((pointer, _)) = (unsafe { global(module, symbols::PANIC_RECORD) })? else {
        return Ok(());
    };
    let new = || allocate_pages::<PanicRecord>().expose_provenance();
    let record = *lock(&RECORDS).entry(current_context()).or_insert_with(new);
    // A new context may have the handle of one that is gone, so it is mapped every time.
    // SAFETY: the record is whole pages, and is never freed.
    write_word(pointer, unsafe {
        map(ptr::with_exposed_provenance_mut(record), size_of::<Pages<PanicRecord>>())
    }?)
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
    advance(None, |state| matches!(state, WRITTEN | PRINTED).then_some(TAKEN))
}

/// The panic in the context with this handle, however often it is asked for. Each of its streams fails with it.
pub fn of_context(context: Handle) -> Option<KernelPanic> {
    advance(Some(context), |state| (state != 0).then_some(state))
}

/// For a launch that ended in a bare trap. A module with `wgmma` in it leaves the printing to the host.
pub(super) fn print_unless_the_driver_has() {
    if let Some(panic) = advance(None, |state| (state == WRITTEN).then_some(PRINTED)) {
        // Unlike `eprintln!`, this cannot panic, and it runs inside a C function.
        _ = writeln!(io::stderr(), "a kernel's {panic}");
    }
}

/// Reads the first record for whose state `next` gives another.
fn advance(context: Option<Handle>, next: fn(u32) -> Option<u32>) -> Option<KernelPanic> {
    let mut records = lock(&RECORDS).clone();
    records.retain(|&own, _| context.is_none_or(|context| context == own));
    records.into_values().find_map(|address| {
        let record = ptr::with_exposed_provenance_mut::<PanicRecord>(address);
        // SAFETY: the record is never freed, and any bytes are one. The GPU sets the state last, and then
        // writes no more.
        let PanicRecord { line, column, block, thread, file, message, .. } = unsafe {
            let state = AtomicU32::from_ptr(&raw mut (*record).state);
            state.fetch_update(AcqRel, Acquire, next).ok()?;
            record.read()
        };
        let [file, message] = [file, message].map(|bytes| {
            let text = CStr::from_bytes_until_nul(&bytes).map_or(&bytes[..], CStr::to_bytes);
            String::from_utf8_lossy(text).into_owned()
        });
        Some(KernelPanic { message, file, line, column, block, thread })
    })
}
