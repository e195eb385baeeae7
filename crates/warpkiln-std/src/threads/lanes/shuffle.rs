//! Reading another lane's value.

use super::{WARP_SIZE, lane_id};
use crate::words::{self, Word};
use core::mem::MaybeUninit;
use half::{bf16, f16};

/// How a shuffle finds the lane to read, from its argument `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum WarpShuffleMode {
    /// Lane `b` of this lane's segment.
    Idx,
    /// `b` lanes before this one.
    Up,
    /// `b` lanes after this one.
    Down,
    /// This lane's number, exclusive-or `b`.
    Xor,
}

/// A value that the `warp_shuffle_` functions take. [`broadcast`](crate::warp::broadcast) takes any other.
pub trait WarpShuffleValue: Sized {
    /// The shuffle of that mode.
    ///
    /// # Safety
    /// As for [`warp_shuffle_idx`].
    unsafe fn shuffle(
        mode: WarpShuffleMode,
        mask: u32,
        value: Self,
        b: u32,
        width: u32,
    ) -> (Self, bool);
}

macro_rules! shuffle_values {
    ($($ty:ty),*) => {$(
        impl WarpShuffleValue for $ty {
            #[inline(always)]
            #[track_caller]
            unsafe fn shuffle(mode: WarpShuffleMode, mask: u32, value: Self, b: u32, width: u32) -> (Self, bool) {
                assert!(
                    width.is_power_of_two() && width <= WARP_SIZE,
                    "a shuffle's width must be 1, 2, 4, 8, 16 or 32"
                );
                // SAFETY: the caller answers for the mask, and any bits are a number.
                unsafe { exchange(mode, mask, value, b, width) }
            }
        }
    )*};
}
shuffle_values!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f16, bf16, f32, f64
);

macro_rules! shuffles {
    ($($(#[$doc:meta])* $name:ident($b:ident) = $mode:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// The warp is cut into segments of `width` lanes. Where the source is out of range, the result is
        /// this lane's own value and `false`. A source that is not in `mask` gives an arbitrary number.
        ///
        /// # Panics
        /// Unless `width` is a power of two up to 32.
        ///
        /// # Safety
        /// See [the module](crate::warp).
        #[inline(always)]
        #[track_caller]
        pub unsafe fn $name<T: WarpShuffleValue>(mask: u32, value: T, $b: u32, width: u32) -> (T, bool) {
            // SAFETY: the caller answers for the mask.
            unsafe { T::shuffle(WarpShuffleMode::$mode, mask, value, $b, width) }
        }
    )*};
}

shuffles! {
    /// The value of lane `index % width` of this lane's segment.
    warp_shuffle_idx(index) = Idx;
    /// The value of the lane `delta` before this one, in its segment.
    warp_shuffle_up(delta) = Up;
    /// The value of the lane `delta` after this one, in its segment.
    warp_shuffle_down(delta) = Down;
    /// The value of the lane whose number differs from this one's in the bits of `lane_mask`, in this
    /// segment or an earlier one.
    warp_shuffle_xor(lane_mask) = Xor;
}

/// # Safety
/// The mask is right, and either the source is in it or any bits are a `T`.
#[inline(always)]
#[cfg_attr(not(target_os = "cuda"), track_caller)]
pub(crate) unsafe fn exchange<T: Copy>(
    mode: WarpShuffleMode,
    mask: u32,
    value: T,
    b: u32,
    width: u32,
) -> (T, bool) {
    // The instruction reads only five bits of `b`.
    let (lane, b, last) = (lane_id(), b % WARP_SIZE, width - 1);
    let is_in_range = match mode {
        WarpShuffleMode::Idx => true,
        WarpShuffleMode::Up => lane & last >= b,
        WarpShuffleMode::Down => (lane & last) + b <= last,
        WarpShuffleMode::Xor => lane ^ b <= lane | last,
    };
    #[cfg(not(target_os = "cuda"))]
    {
        let source = match mode {
            _ if !is_in_range => lane,
            WarpShuffleMode::Idx => lane & !last | b & last,
            WarpShuffleMode::Up => lane - b,
            WarpShuffleMode::Down => lane + b,
            WarpShuffleMode::Xor => lane ^ b,
        };
        // Each lane lends its value's address, and keeps the value until all have read.
        let own = (&raw const value).expose_provenance() as u64;
        let lent = crate::executor::current().gather(mask, MaybeUninit::new(own))[source as usize];
        // SAFETY: the lanes make the same call, so that is the address of a `T`, whose lane waits below.
        let found = lent.map_or(value, |address| unsafe {
            *core::ptr::with_exposed_provenance(address.assume_init() as usize)
        });
        crate::executor::current().gather(mask, MaybeUninit::new(own));
        return (found, is_in_range);
    }
    let segments =
        (WARP_SIZE - width) << 8 | if mode == WarpShuffleMode::Up { 0 } else { WARP_SIZE - 1 };
    let shuffle = |word: Word| {
        let result: Word;
        macro_rules! in_mode {
            ($mode:literal) => {
                // SAFETY: the caller answers for the mask.
                unsafe {
                    asm!(
                        concat!("shfl.sync.", $mode, ".b32 {}, {}, {}, {}, {};"),
                        out(reg32) result, in(reg32) word, in(reg32) b, in(reg32) segments, in(reg32) mask,
                        options(nomem, nostack),
                    )
                }
            };
        }
        match mode {
            WarpShuffleMode::Idx => in_mode!("idx"),
            WarpShuffleMode::Up => in_mode!("up"),
            WarpShuffleMode::Down => in_mode!("down"),
            WarpShuffleMode::Xor => in_mode!("bfly"),
        }
        result
    };
    // SAFETY: all the words come from one lane's `T`.
    (unsafe { words::map(MaybeUninit::new(value), shuffle).assume_init() }, is_in_range)
}
