//! The panic handler. The first thread to panic writes its message, and the driver prints it.
//!
//! A kernel gets as many registers as the hungriest function that it can reach. So these functions
//! stay out of line, keep their state in statics, and copy a byte at a time.

use crate::{atomic::AtomicU64, grid, ptx::unroll, thread};
use core::{
    ffi::c_char,
    fmt::{self, Write},
    panic::{Location, PanicInfo},
    ptr,
    sync::atomic::Ordering::Relaxed,
};
use warpkiln_abi::{
    runtime::{PanicRecord, TEXT_BYTES},
    symbol,
};

const CUT: &str = " [...]";
/// A value whose formatting panics with that same value would otherwise never end.
const MOST_NESTED: u32 = 4;

/// In the host's memory, so that it outlives the context. Null unless the host has set it.
#[unsafe(export_name = symbol!(PANIC_RECORD))]
static mut HOST_RECORD: *mut PanicRecord = ptr::null_mut();

/// Who has claimed the four statics below, or 0. It is not one of `core`'s, whose system scope the Windows driver
/// refuses on Pascal.
static OWNER: AtomicU64 = AtomicU64::new(0);
static mut PLACE: *const Location = ptr::null();
/// How many panics have started since the first. They add nothing to its message.
static mut NESTED: u32 = 0;
static mut LENGTH: usize = 0;
/// Its last byte stays NUL.
static mut MESSAGE: [u8; TEXT_BYTES] = [0; TEXT_BYTES];

unsafe extern "C" {
    #[link_name = "llvm.trap"]
    safe fn trap() -> !;
    /// What follows is flattened by the back end, or in a trap-only build dropped.
    #[link_name = symbol!(PANIC_STARTS)]
    pub safe fn panic_starts();
}

#[unsafe(export_name = symbol!(SUBSTITUTE, "rust_begin_unwind"))]
fn panic(info: &PanicInfo) -> ! {
    panic_starts();
    // SAFETY: a panic always has a place, which is a static.
    claim(unsafe { info.location().unwrap_unchecked() });
    let message = info.message();
    match message.as_str() {
        Some(text) => append(text),
        None => _ = fmt::write(&mut Message, format_args!("{message}")),
    }
    finish()
}

struct Message;

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        append(text);
        Ok(())
    }

    /// The usual one would give a stack to each kernel whose message can have a minus sign.
    fn write_char(&mut self, character: char) -> fmt::Result {
        static mut BYTES: [u8; 4] = [0; 4];
        let bytes = &raw mut BYTES;
        // SAFETY: only the owner gets here.
        self.write_str(character.encode_utf8(unsafe { &mut *bytes }))
    }
}

/// Returns only in the first thread that calls it.
#[unsafe(export_name = symbol!(PANIC_CLAIM))]
#[inline(never)]
pub fn claim(place: *const Location) {
    let this_thread = (super::launch_number() << 40 ^ grid::thread_rank()) << 1 | 1;
    match OWNER.compare_exchange(0, this_thread, Relaxed, Relaxed) {
        // SAFETY: this thread is now the owner.
        Ok(_) => unsafe { PLACE = place.cast() },
        // Formatting the message has panicked in its turn. That panic runs on, to `finish`: a call from here
        // to a function that never returns would make ptxas give the kernel itself more registers.
        // SAFETY: this thread is the owner.
        Err(owner) if owner == this_thread => unsafe {
            NESTED += 1;
            if NESTED > MOST_NESTED {
                trap()
            }
        },
        // A trap here would end the launch before the owner has spoken.
        Err(_) if cfg!(target_feature = "compute_70") => loop {
            thread::nanosleep(100_000);
        },
        // An older GPU would let a waiting thread starve the rest of its warp.
        // SAFETY: a thread may end anywhere.
        Err(_) => unsafe { asm!("exit;") },
    }
}

#[unsafe(export_name = symbol!(PANIC_APPEND))]
#[inline(never)]
pub fn append(text: &str) {
    for &byte in text.as_bytes() {
        unroll(1);
        // SAFETY: only the owner gets here, and the index is checked.
        unsafe {
            if LENGTH < TEXT_BYTES - 1 && NESTED == 0 {
                (&raw mut MESSAGE).cast::<u8>().add(LENGTH).write(if byte == 0 {
                    b' '
                } else {
                    byte
                });
                LENGTH += 1;
            }
        }
    }
}

#[unsafe(export_name = symbol!(PANIC_CUT_SHORT))]
#[inline(never)]
fn cut_short() -> ! {
    append(CUT);
    finish()
}

/// `warpkiln debug` sets a breakpoint on this path.
#[unsafe(export_name = symbol!(PANIC_FINISH))]
#[inline(never)]
fn finish() -> ! {
    // SAFETY: only the owner gets here, and it has set `PLACE`.
    unsafe { report(|| ((*PLACE).file_as_c_str().as_ptr(), (*PLACE).line(), (*PLACE).column())) }
}

/// Ends the message, and fails the launch. `place` gives a file, a line and a column.
///
/// # Safety
/// This thread has called [`claim`], and the file is a C string.
#[inline(always)]
pub unsafe fn report(place: impl FnOnce() -> (*const c_char, u32, u32)) -> ! {
    // SAFETY: this thread is the owner. A record that is not null is the host's, whole and mapped.
    unsafe {
        if NESTED > 0 {
            NESTED = 0;
            append(CUT);
        }
        if LENGTH == TEXT_BYTES - 1 {
            LENGTH -= CUT.len();
            append(CUT);
        }
        let ((file, line, column), record) = (place(), HOST_RECORD);
        let message = (&raw const MESSAGE).cast::<c_char>();
        if !record.is_null() {
            (*record).line = line;
            (*record).column = column;
            (*record).block = [thread::block_idx_x(), thread::block_idx_y(), thread::block_idx_z()];
            (*record).thread =
                [thread::thread_idx_x(), thread::thread_idx_y(), thread::thread_idx_z()];
            copy_text(file, &raw mut (*record).file);
            copy_text(message, &raw mut (*record).message);
            thread::system_fence();
            (&raw mut (*record).state).write_volatile(PanicRecord::WRITTEN);
            thread::system_fence();
        }
        crate::syscalls::__assertfail(
            message.cast(),
            file.cast(),
            line,
            c"a kernel panicked".as_ptr().cast(),
            1,
        );
    }
    trap()
}

/// # Safety
/// `from` is a C string, and `to` may be written.
#[inline(always)]
unsafe fn copy_text(from: *const c_char, to: *mut [u8; TEXT_BYTES]) {
    for index in 0..TEXT_BYTES {
        unroll(1);
        // SAFETY: no byte before this one was the NUL.
        let byte = unsafe { from.add(index).read() } as u8;
        // SAFETY: the index is within `to`.
        unsafe { to.cast::<u8>().add(index).write_volatile(byte) };
        if byte == 0 {
            break;
        }
    }
}
