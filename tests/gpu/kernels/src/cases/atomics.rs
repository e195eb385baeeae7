//! What each atomic operation computes. `threads.rs` tests them under contention.

use super::{Input, Output};
use core::sync::atomic::{Ordering::*, *};

macro_rules! atomics {
    ($($name:ident: $unsigned:ident, $signed:ident;)*) => {$(
        pub fn $name(x: &Input, out: &mut Output) {
            #[inline(never)]
            fn exercise(cell: *mut u8, x: &Input, out: &mut Output) {
                let (unsigned, signed) = unsafe { ($unsigned::from_ptr(cell.cast()), $signed::from_ptr(cell.cast())) };
                unsigned.store(x[0] as _, Release);
                out.put((unsigned.fetch_add(x[1] as _, Relaxed), unsigned.fetch_sub(x[2] as _, Acquire)));
                out.put((unsigned.fetch_or(x[3] as _, Release), unsigned.fetch_and(x[1] as _, AcqRel)));
                out.put((unsigned.fetch_xor(x[0] as _, SeqCst), unsigned.fetch_nand(x[2] as _, SeqCst)));
                out.put((unsigned.fetch_min(x[1] as _, Relaxed), unsigned.fetch_max(x[3] as _, Relaxed)));
                out.put((signed.fetch_min(x[0] as _, Relaxed), signed.fetch_max(x[2] as _, Relaxed)));
                out.put(unsigned.swap(x[1] as _, AcqRel));
                out.put(unsigned.compare_exchange(x[1] as _, x[2] as _, SeqCst, SeqCst).ok());
                out.put(unsigned.compare_exchange(!x[2] as _, x[3] as _, Release, Acquire).err());
                fence(SeqCst);
                out.put((unsigned.load(Acquire), signed.load(SeqCst)));
            }

            // Once on the stack and once in global memory, at each aligned place in a word, whose
            // other bytes must stay as they were.
            let size = size_of::<$unsigned>();
            let place = x[3] as usize % (8 / size) * size;
            let mut local = x[2];
            exercise((&raw mut local).cast::<u8>().wrapping_add(place), x, out);
            out.put(local);

            let mut results = Output::EMPTY;
            out.put(x[2]);
            exercise((&raw mut out.words[out.length - 1]).cast::<u8>().wrapping_add(place), x, &mut results);
            results.words[..results.length].iter().for_each(|&word| out.put(word));
        }
    )*};
}

atomics! {
    atomic_8: AtomicU8, AtomicI8;
    atomic_16: AtomicU16, AtomicI16;
    atomic_32: AtomicU32, AtomicI32;
    atomic_64: AtomicU64, AtomicI64;
}
