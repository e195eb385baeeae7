//! Shuffles and votes of a whole warp, for any type.
//!
//! Unlike those of `cuda_std::warp`, they carry values that may be unset, as in the lanes past an input's end.
//!
//! # Safety
//! Every function here that is `unsafe` must be called by all 32 lanes together.

use cuda_std::{device, mem::freeze, thread, warp};
use std::mem::MaybeUninit;

const ALL: u32 = u32::MAX;

#[inline(always)]
pub fn lane() -> u32 {
    thread::thread_idx_x() % 32
}

/// A bit for each lane before this one.
#[inline(always)]
pub fn earlier_lanes() -> u32 {
    (1 << lane()) - 1
}

/// The same number, of which LLVM knows nothing.
#[inline(always)]
pub fn opaque(word: u32) -> u32 {
    freeze(MaybeUninit::new(word))
}

/// A value as 32-bit words.
#[repr(C)]
pub struct Words<T>(MaybeUninit<T>, [u32; 0]);

impl<T: Copy> Words<T> {
    pub const COUNT: usize = size_of::<Self>() / 4;

    #[inline(always)]
    pub fn new(value: MaybeUninit<T>) -> MaybeUninit<Self> {
        MaybeUninit::new(Self(value, []))
    }

    #[inline(always)]
    pub fn get(words: &MaybeUninit<Self>, index: usize) -> u32 {
        assert!(index < Self::COUNT);
        // SAFETY: the word is in bounds and aligned, and may hold anything.
        freeze(unsafe { words.as_ptr().cast::<MaybeUninit<u32>>().add(index).read() })
    }

    #[device]
    #[inline(always)]
    pub fn join(mut word: impl FnMut(usize) -> u32) -> MaybeUninit<T> {
        let mut words = MaybeUninit::<Self>::uninit();
        #[unroll]
        for index in 0..Self::COUNT {
            // SAFETY: the word is in bounds and aligned.
            unsafe { words.as_mut_ptr().cast::<u32>().add(index).write(word(index)) }
        }
        // SAFETY: it holds only a `MaybeUninit`.
        unsafe { words.assume_init() }.0
    }
}

macro_rules! shuffles {
    ($($(#[$doc:meta])* $name:ident = $shuffle:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub unsafe fn $name<T: Copy>(value: MaybeUninit<T>, n: u32) -> MaybeUninit<T> {
            let words = Words::new(value);
            Words::join(
                // SAFETY: all lanes are here.
                #[inline(always)]
                |index| unsafe { warp::$shuffle(ALL, Words::get(&words, index), n, 32).0 },
            )
        }
    )*};
}

shuffles! {
    /// The value of lane `n`.
    from_lane = warp_shuffle_idx;
    /// The value of the lane `n` before this one, if there is one.
    from_earlier = warp_shuffle_up;
    /// The value of the lane `n` after this one, if there is one.
    from_later = warp_shuffle_down;
    /// The value of the lane whose number differs from this one's in the bits of `n`.
    from_partner = warp_shuffle_xor;
}

#[inline(always)]
pub unsafe fn ballot(vote: bool) -> u32 {
    // SAFETY: all lanes are here.
    unsafe { warp::warp_vote_ballot(ALL, vote) }
}

#[inline(always)]
pub unsafe fn sync_warp() {
    // SAFETY: all lanes are here.
    unsafe { warp::sync_warp(ALL) }
}

/// The lanes that passed the same byte. Eight votes take less time than the `match` instruction, which loops over the
/// distinct values.
#[device]
#[inline(always)]
pub unsafe fn peers(byte: u32) -> u32 {
    if cfg!(not(target_os = "cuda")) {
        // SAFETY: all lanes are here.
        return unsafe { warp::warp_match_any(ALL, byte) };
    }
    let mut peers = ALL;
    #[unroll]
    for bit in 0..8 {
        // In this form ptxas moves all the bits into predicates with one instruction.
        let is_set = opaque(byte & 1 << bit) != 0;
        // SAFETY: all lanes are here.
        let votes = unsafe { ballot(is_set) };
        peers &= if is_set { votes } else { !votes };
    }
    peers
}

/// This lane's value, combined with those of the `reach` lanes before it. `reach` is below `2^STEPS`.
///
/// # Safety
/// Where `reach` is not 0, this lane's value is set, and the lane before has a set value and a reach of one less.
#[device]
#[inline(always)]
pub unsafe fn scan_lanes<T: Copy, const STEPS: u32>(
    mut value: MaybeUninit<T>,
    reach: u32,
    operator: &impl Fn(T, T) -> T,
) -> MaybeUninit<T> {
    #[unroll]
    for step in 0..STEPS {
        // SAFETY: as the caller promises.
        unsafe {
            let earlier = from_earlier(value, 1 << step);
            if 1 << step <= reach {
                value.write(operator(earlier.assume_init(), value.assume_init()));
            }
        }
    }
    value
}

/// In lane 0, the values of the first `count` lanes combined. `count` is at most `2^STEPS`.
///
/// # Safety
/// Those values are set.
#[device]
#[inline(always)]
pub unsafe fn reduce_lanes<T: Copy, const STEPS: u32>(
    mut value: MaybeUninit<T>,
    count: u32,
    operator: &impl Fn(T, T) -> T,
) -> MaybeUninit<T> {
    #[unroll]
    for step in 0..STEPS {
        // SAFETY: as the caller promises.
        unsafe {
            let later = from_later(value, 1 << step);
            if lane() + (1 << step) < count {
                value.write(operator(value.assume_init(), later.assume_init()));
            }
        }
    }
    value
}
