//! Makes sure that a kernel's fault reaches someone. If no call has returned it to the program by the time that
//! ends, it is printed, and the exit status is that of a panic.

use super::{SERVED, id_of, lock, panic, printing};
use crate::calls::{DriverError, Handle, call_driver};
use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
    ffi::{c_int, c_void},
    io::{self, Write},
    process, ptr,
    sync::{Mutex, Once, mpsc},
    thread,
    time::Duration,
};

/// What a Rust program that panics exits with.
const PANICKED: c_int = 101;
/// A program may end on purpose while a kernel runs for ever.
const LONGEST_WAIT_AT_EXIT: Duration = Duration::from_secs(10);

/// By context: its fault, and whether the program has been told.
static FAULTS: Mutex<BTreeMap<Handle, (DriverError, bool)>> = Mutex::new(BTreeMap::new());

thread_local! {
    static IS_IN_DROP: Cell<bool> = const { Cell::new(false) };
}

/// Does work whose errors have nobody to go to.
pub fn in_drop<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_IN_DROP.replace(true);
    let result = work();
    IS_IN_DROP.set(before);
    result
}

/// Takes each error that the driver returns.
#[cold]
pub fn note(context: Handle, error: DriverError, reaches_program: bool) {
    if !error.is_lasting() {
        return;
    }
    let mut faults = lock(&FAULTS);
    let is_first = !faults.contains_key(&context);
    faults.entry(context).or_insert((error, false)).1 |= reaches_program && !IS_IN_DROP.get();
    drop(faults);
    if is_first {
        // This thread holds the lock if the fault turns up while a module is being served.
        if let Ok(served) = SERVED.try_lock() {
            printing::print_the_rest(
                served
                    .iter()
                    .filter(|served| served.context == context)
                    .filter_map(|served| served.queue.clone()),
            );
        }
        // Drivers report a bare trap as one or the other.
        if matches!(error, DriverError::LAUNCH_FAILED | DriverError::ILLEGAL_INSTRUCTION) {
            panic::print_unless_the_driver_has();
        }
    }
}

/// The driver has registered its own handler by now, so this one runs first.
pub(super) fn check_at_exit() {
    unsafe extern "C" {
        /// glibc's `atexit` that is told the status. NVIDIA's driver needs glibc too.
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        // SAFETY: the handler has the signature that glibc documents, and takes its argument as a number.
        _ = unsafe { on_exit(at_exit, ptr::without_provenance_mut(process::id() as usize)) }
    });
}

extern "C" fn at_exit(status: c_int, owner: *mut c_void) {
    // A forked child has no use of its parent's contexts.
    if owner.addr() != process::id() as usize {
        return;
    }
    let (finished, wait) = mpsc::channel();
    let waiter = move || {
        wait_for_kernels();
        finished.send(())
    };
    if status == 0
        && thread::Builder::new().spawn(waiter).is_ok()
        && wait.recv_timeout(LONGEST_WAIT_AT_EXIT).is_err()
    {
        _ = writeln!(
            io::stderr(),
            "warpkiln: the program ends while a kernel is still running\nhelp: wait for it with `Device::synchronize`"
        );
    }
    printing::catch_up();
    let untold: Vec<_> = lock(&FAULTS)
        .iter()
        .filter(|(_, (_, is_told))| !is_told)
        .map(|(&context, &(error, _))| (context, error))
        .collect();
    for &(context, error) in &untold {
        let what = panic::of_context(context)
            .map_or(format!("a kernel failed: {error}"), |panic| format!("a kernel's {panic}"));
        _ = writeln!(
            io::stderr(),
            "warpkiln: {what}\nnote: the program never waited for that launch; `Device::synchronize` or a download returns its error"
        );
    }
    if status == 0 && !untold.is_empty() {
        // SAFETY: this flushes what `exit` would have, and ends the process as that was about to.
        unsafe {
            libc::fflush(ptr::null_mut());
            libc::_exit(PANICKED)
        }
    }
}

/// For those of each context that still has a module.
fn wait_for_kernels() {
    let contexts: BTreeSet<_> =
        lock(&SERVED).iter().map(|served| (served.context, served.context_id)).collect();
    // A context that has had a fault may refuse even to give its id.
    for (context, id) in contexts {
        // SAFETY: the signatures are those of cuda.h, and the id shows that the context is still the same one.
        let waited = id_of(context).and_then(|now| unsafe {
            if now != id {
                return Ok(());
            }
            call_driver!(cuCtxSetCurrent(context => Handle))
                .and_then(|()| call_driver!(cuCtxSynchronize()))
        });
        waited.unwrap_or_else(|error| note(context, error, false));
    }
}
