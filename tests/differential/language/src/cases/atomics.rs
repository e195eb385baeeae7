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

/// The orderings come from the input, so the kernel holds every form that core allows.
pub fn atomic_orderings(x: &Input, out: &mut Output) {
    let any = [Relaxed, Acquire, Release, AcqRel, SeqCst][x[0] as usize % 5];
    let (loading, storing) = (
        [Relaxed, Acquire, SeqCst][x[1] as usize % 3],
        [Relaxed, Release, SeqCst][x[2] as usize % 3],
    );
    out.put((x[1], x[2]));
    let words = out.words.as_mut_ptr();
    let (flag, short) =
        unsafe { (AtomicBool::from_ptr(words.add(9).cast()), AtomicI16::from_ptr(words.cast())) };
    let pointer = unsafe { AtomicPtr::<u32>::from_ptr(words.add(1).cast()) };

    flag.store(x[3] & 1 == 1, storing);
    let flags = ((flag.fetch_nand(x[3] & 2 == 2, any), flag.fetch_not(any)), flag.swap(false, any));
    let shorts = (
        short.fetch_update(any, loading, |old| old.checked_mul(3)).is_ok(),
        short.fetch_max(x[3] as i16, any),
    );
    let seen = pointer.load(loading);
    let swapped = pointer.compare_exchange(seen, seen.wrapping_add(3), any, loading).is_ok();
    let moved = pointer.fetch_byte_add(5, any).addr();
    fence([Acquire, Release, AcqRel, SeqCst][x[3] as usize % 4]);
    out.put((flags, (shorts, (swapped, moved))));
}
