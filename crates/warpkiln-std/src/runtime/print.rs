//! Formats text a piece at a time, and hands each piece to the host.

use super::{launch_number, runtime};
use crate::{atomic::AtomicU64, ptx::unroll, syscalls::vprintf, thread};
use core::{
    fmt::{self, Write},
    mem::MaybeUninit,
    ptr,
    sync::atomic::Ordering::Relaxed,
};
use warpkiln_abi::{
    runtime::{PrintQueue, PrintText},
    symbol,
};

/// The driver's smallest buffer, of 1 MiB, holds about this many pieces. It overwrites the oldest, so a notice
/// that comes this often is always among those that are left.
const PIECES_PER_NOTICE: u32 = 3000;

unsafe extern "C" {
    /// The back end flattens what lies between these two.
    #[link_name = symbol!(PRINT_STARTS)]
    safe fn print_starts();
    #[link_name = symbol!(PRINT_ENDS)]
    safe fn print_ends();
}

#[inline(always)]
pub fn print(arguments: fmt::Arguments) {
    let mut piece = Piece { length: 0, bytes: [MaybeUninit::uninit(); _] };
    print_starts();
    _ = fmt::write(&mut piece, arguments);
    print_ends();
    piece.flush();
}

/// It starts as a [`PrintText`] does, and has room for a NUL after that.
#[repr(C, align(8))]
struct Piece {
    length: u8,
    bytes: [MaybeUninit<u8>; size_of::<PrintText>()],
}

impl Write for Piece {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.append(text);
        Ok(())
    }
}

impl Piece {
    #[inline(never)]
    fn append(&mut self, text: &str) {
        for &byte in text.as_bytes() {
            unroll(1);
            if self.length == u8::MAX {
                self.flush();
            }
            self.bytes[usize::from(self.length)].write(byte);
            self.length = self.length.wrapping_add(1);
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        match runtime().print_queue {
            0 => self.give_to_driver(),
            address => self.enqueue(ptr::with_exposed_provenance_mut(address as usize)),
        }
        self.length = 0;
    }

    #[inline(always)]
    fn enqueue(&self, queue: *mut PrintQueue) {
        const SLOTS: u64 = PrintQueue::SLOTS as u64;
        static TICKETS: AtomicU64 = AtomicU64::new(0);
        /// What the host has printed, as far as any thread has seen. Reading the host's own count is slow.
        static PRINTED: AtomicU64 = AtomicU64::new(0);

        let ticket = TICKETS.fetch_add(1, Relaxed);
        // SAFETY: the host keeps the queue mapped for as long as the module, and a slot is its ticket's alone
        // once the host has printed what was in it. A piece is at least as large and as aligned as a slot's text.
        unsafe {
            loop {
                let ahead = ticket.wrapping_sub(PRINTED.load(Relaxed));
                if ahead < SLOTS {
                    break;
                } else if ahead < 2 * SLOTS {
                    PRINTED.fetch_max((&raw const (*queue).printed).read_volatile(), Relaxed);
                }
                thread::nanosleep(50_000);
            }
            let slot = &raw mut (*queue).slots[(ticket % SLOTS) as usize];
            let from = ptr::from_ref(self).cast::<MaybeUninit<u64>>();
            let to = (&raw mut (*slot).text).cast::<MaybeUninit<u64>>();
            for word in 0..usize::from(self.length) / 8 + 1 {
                unroll(1);
                to.add(word).write_volatile(from.add(word).read());
            }
            thread::system_fence();
            (&raw mut (*slot).turn).write_volatile(ticket.wrapping_add(1));
        }
    }

    #[inline(always)]
    fn give_to_driver(&mut self) {
        /// The latest launch's number, and in the lower half how many pieces it has printed.
        static PIECES: AtomicU64 = AtomicU64::new(0);
        PIECES.fetch_max(launch_number() << 32, Relaxed);
        let is_many =
            PIECES.fetch_add(1, Relaxed) as u32 % PIECES_PER_NOTICE == PIECES_PER_NOTICE - 1;
        let notice = c"warpkiln: this launch prints thousands of lines, and the driver drops those that overflow its \
            buffer; to get them all, raise CU_LIMIT_PRINTF_FIFO_SIZE, or load the module with the warpkiln crate\n";

        let length = usize::from(self.length);
        self.bytes[length].write(0);
        // SAFETY: the bytes are set up to that NUL. Each format takes what it is given, and the text itself is
        // never read as one.
        unsafe {
            if is_many {
                vprintf(notice.as_ptr().cast(), ptr::null());
            }
            let (bytes, mut start) = (self.bytes.as_ptr().cast::<u8>(), 0);
            for end in 0..length + 1 {
                unroll(1);
                if bytes.add(end).read() == 0 {
                    // A NUL of the text's own ends the C string, so it follows as a character.
                    let format = if end < length { c"%s%c" } else { c"%s" };
                    vprintf(
                        format.as_ptr().cast(),
                        [bytes.add(start), ptr::null()].as_ptr().cast(),
                    );
                    start = end.wrapping_add(1);
                }
            }
        }
    }
}
