//! Writes what kernels print to standard output. The driver's own buffer drops what does not fit, in silence.
//!
//! A thread of ours empties each module's [`PrintQueue`] while kernels run, and they wait when it is full.

use super::{Pages, Result, allocate_pages, call, lock, map};
use crate::calls::DriverError;
use std::{
    alloc::Layout,
    fs::File,
    io::Write,
    mem::ManuallyDrop,
    os::fd::FromRawFd,
    ptr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::*},
    },
    thread,
    time::Duration,
};
use warpkiln_abi::runtime::PrintQueue;

const PAUSE: Duration = Duration::from_millis(2);
const SLOTS: u64 = PrintQueue::SLOTS as u64;

/// The address of a [`PrintQueue`].
pub struct Queue(usize);

/// Whoever prints holds this, so that text comes out in order.
static OPEN: Mutex<Vec<Arc<Queue>>> = Mutex::new(Vec::new());
/// Whether the thread runs. It changes only under that lock.
static IS_PRINTING: AtomicBool = AtomicBool::new(false);

impl Queue {
    /// Returns it with its address for the current context.
    pub(super) fn open() -> Result<(Arc<Self>, u64)> {
        let start = allocate_pages::<PrintQueue>();
        let queue = Arc::new(Self(start.expose_provenance()));
        // SAFETY: whole pages, which are freed only once they are no longer mapped.
        let on_gpu = unsafe { map(start.cast(), size_of::<Pages<PrintQueue>>()) }?;
        let mut open = lock(&OPEN);
        if !IS_PRINTING.load(Relaxed) {
            let printer =
                thread::Builder::new().name("warpkiln-print".into()).spawn(print_while_any_is_open);
            printer.map_err(|_| DriverError::OPERATING_SYSTEM)?;
            IS_PRINTING.store(true, Relaxed);
        }
        open.push(queue.clone());
        Ok((queue, on_gpu))
    }

    /// Its module is gone.
    pub(super) fn close(self: Arc<Self>) {
        let mut open = lock(&OPEN);
        open.retain(|other| !Arc::ptr_eq(other, &self));
        self.print(true);
        drop(open);
        let start = ptr::with_exposed_provenance_mut::<u8>(self.0);
        // SAFETY: `open` allocated and mapped it, and nothing else has it now. If it stays mapped, it stays.
        unsafe {
            if call!(cuMemHostUnregister(start => *mut u8)).is_ok() {
                std::alloc::dealloc(start, Layout::new::<Pages<PrintQueue>>());
            }
        }
    }

    /// Returns whether there was any text. After a fault, some tickets are never used, and `is_last` passes over them.
    fn print(&self, is_last: bool) -> bool {
        let (queue, mut text) =
            (ptr::with_exposed_provenance_mut::<PrintQueue>(self.0), Vec::new());
        // SAFETY: the queue is allocated, and any bytes are one. A slot whose turn has come is not written again
        // until `printed` has passed it.
        unsafe {
            let printed = AtomicU64::from_ptr(&raw mut (*queue).printed);
            let (first, mut next) = (printed.load(Relaxed), None);
            for ticket in first..first + SLOTS {
                let slot = &raw mut (*queue).slots[(ticket % SLOTS) as usize];
                if AtomicU64::from_ptr(&raw mut (*slot).turn).load(Acquire) == ticket + 1 {
                    let piece = &(*slot).text;
                    text.extend_from_slice(&piece.bytes[..piece.length.into()]);
                    next = Some(ticket + 1);
                } else if !is_last {
                    break;
                }
            }
            let Some(next) = next else { return false };
            printed.store(next, Release);
            // Not through `std`'s lock, which the thread that waits for the kernel may be holding.
            _ = ManuallyDrop::new(File::from_raw_fd(libc::STDOUT_FILENO)).write_all(&text);
        }
        true
    }
}

fn print_while_any_is_open() {
    loop {
        let open = lock(&OPEN);
        if open.is_empty() {
            return IS_PRINTING.store(false, Relaxed);
        }
        let busy = open.iter().filter(|queue| queue.print(false)).count();
        drop(open);
        thread::sleep(if busy == 0 { PAUSE } else { PAUSE / 100 });
    }
}

/// Prints all that kernels have finished, so that it comes before whatever the caller prints next.
#[inline]
pub fn catch_up() {
    if IS_PRINTING.load(Relaxed) {
        lock(&OPEN).iter().for_each(|queue| _ = queue.print(false));
    }
}

/// For when the kernels of a context have been stopped halfway, or the process ends.
pub(super) fn print_the_rest(of: impl Iterator<Item = Arc<Queue>>) {
    let open = lock(&OPEN);
    of.filter(|queue| open.iter().any(|other| Arc::ptr_eq(other, queue)))
        .for_each(|queue| _ = queue.print(true));
}
