//! Scans in one pass, plain or in segments, and reduction by key, which is a segmented scan that keeps each total.
//!
//! A *head* is an item that starts a segment. Items past the input's end count as heads, so that the operator never
//! sees them and needs no identity.

use super::{
    lanes::{ballot, earlier_lanes, from_earlier, from_lane, lane, scan_lanes},
    look_back::{self, carry_in},
    select::{Ranks, stage},
    source::{Run, Source},
    target::{Target, ToHost, check_room, shorten},
    tile::{Items, Layout, Part, rows_of, run_of, unset},
    tuning::{
        LONG_RUN_BYTES, SCAN_BYTES, THREADS, WARPS, by_key_blocks, by_key_bytes, larger,
        scan_blocks, smaller,
    },
};
use crate::{Buffer, Device, Launch, Result, ViewMut};
use cuda_std::{DeviceData, device, kernel, thread};
use std::{marker::PhantomData, mem::MaybeUninit};

/// What is known of the heads among some items: nothing where there are no segments, whether there is one, or how many.
pub trait Heads: Copy + 'static {
    const IS_SEGMENTED: bool = true;

    fn new(count: u32) -> Self;
    fn any(self) -> bool;
    fn and(self, later: Self) -> Self;
}

impl Heads for () {
    const IS_SEGMENTED: bool = false;

    fn new(_: u32) {}

    fn any(self) -> bool {
        false
    }

    fn and(self, (): ()) {}
}

impl Heads for bool {
    fn new(count: u32) -> bool {
        count != 0
    }

    fn any(self) -> bool {
        self
    }

    fn and(self, later: bool) -> bool {
        self | later
    }
}

impl Heads for usize {
    fn new(count: u32) -> Self {
        count as usize
    }

    fn any(self) -> bool {
        self != 0
    }

    fn and(self, later: Self) -> Self {
        self + later
    }
}

/// Some items' heads, and their total from the last head on. It is packed, since the look-back would have to carry
/// any padding.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Carry<H, T>(H, T);

/// Replaces each item with the total from its head up to it. If `is_exclusive`, it gets what the item before would.
/// Returns the heads before this warp's, as `count` counts them.
///
/// # Safety
/// As for [`carry_in`], with a `Carry<H, T>`. `part` is this warp's in `len` items, and its items are set.
#[device]
#[inline(always)]
unsafe fn scan_tile<L: Layout, H: Heads, T: Copy>(
    (part, len): (&Part<L>, usize),
    items: &mut Items<T>,
    (heads, count): (u32, Option<u32>),
    is_exclusive: bool,
    statuses: *mut u64,
    operator: &impl Fn(T, T) -> T,
) -> H {
    let (lane, heads) = (lane(), heads | !part.mask());
    // The total so far, the lanes that have had a head, and the items that lack what came before this warp.
    let (mut total, mut seen, mut open) = (MaybeUninit::<T>::uninit(), 0, 0);
    // SAFETY: as the caller promises. An item that is no head is set, and so is everything before it.
    unsafe {
        #[unroll]
        for row in 0..L::ROWS {
            let (first, last) = (row * L::RUN, (row + 1) * L::RUN - 1);
            // Whether the run has no head among its first so many items.
            let is_clear = |items: usize| match H::IS_SEGMENTED {
                true => heads >> first & ((1 << items) - 1) == 0,
                false => part.has(first + items - 1),
            };
            #[unroll]
            for item in 1..L::RUN {
                let item = first + item;
                if if H::IS_SEGMENTED { heads & 1 << item == 0 } else { part.has(item) } {
                    items[item]
                        .write(operator(items[item - 1].assume_init(), items[item].assume_init()));
                }
            }
            let lanes = if H::IS_SEGMENTED { ballot(!is_clear(L::RUN)) } else { 0 };
            let earlier = lanes & earlier_lanes();
            let reach = if is_clear(L::RUN) { lane - (earlier | 1).ilog2() } else { 0 };
            let mut scanned = scan_lanes::<T, 5>(items[last], reach, operator);
            if row > 0 && is_clear(L::RUN) && earlier == 0 {
                scanned.write(operator(total.assume_init(), scanned.assume_init()));
            }
            let before = from_earlier(scanned, 1);
            let before = if lane == 0 { total } else { before };
            #[unroll]
            for item in 1..L::RUN {
                if (row > 0 || lane > 0) && is_clear(item) {
                    let item = &mut items[first + item - 1];
                    item.write(operator(before.assume_init(), item.assume_init()));
                }
            }
            items[last] = scanned;
            if is_exclusive {
                #[unroll]
                for back in 1..L::RUN {
                    items[last + 1 - back] = items[last - back];
                }
                items[first] = before;
            }
            if H::IS_SEGMENTED && seen | earlier == 0 {
                let clear = (heads >> first).trailing_zeros() + u32::from(is_exclusive);
                open = first as u32 + clear.min(L::RUN as u32);
            }
            (total, seen) = (from_lane(scanned, 31), seen | lanes);
        }

        let is_full = part.count as usize == L::PART;
        let mut own = MaybeUninit::uninit();
        if is_full {
            own.write(Carry(H::new(count.unwrap_or(seen)), total.assume_init()));
        }
        let full_warps =
            ((len - thread::block_idx_x() as usize * L::TILE) / L::PART).min(WARPS) as u32;
        let combine = |a: Carry<H, T>, b: Carry<H, T>| {
            Carry(a.0.and(b.0), if b.0.any() { b.1 } else { operator(a.1, b.1) })
        };
        let Some(Carry(heads, carry)) = carry_in(statuses, own, full_warps, &combine, || {}) else {
            return H::new(0);
        };
        #[unroll]
        for item in 0..L::ITEMS {
            if (item as u32) < if H::IS_SEGMENTED { open } else { part.own } {
                let is_empty = is_exclusive && item == 0 && lane == 0;
                items[item].write(if is_empty {
                    carry
                } else {
                    operator(carry, items[item].assume_init())
                });
            }
        }
        heads
    }
}

struct Shape<S, T>(PhantomData<(S, T)>);

impl<S: Source, T> Run for Shape<S, T> {
    const RUN: usize = run_of(larger(S::BYTES.1, size_of::<T>()), 16);
}

impl<S: Source, T> Layout for Shape<S, T> {
    // What is loaded and not kept, such as a key, leaves its registers early, and so counts half.
    const ROWS: usize =
        rows_of(larger((S::BYTES.0 + size_of::<T>()) / 2, size_of::<T>()), SCAN_BYTES, Self::RUN);
}

/// It is exclusive if there is an initial value.
///
/// # Safety
/// There is a block for each tile, with what [`carry_in`] needs. `out` is as long as the source.
#[kernel(block = THREADS, min_blocks = scan_blocks(size_of::<T>()))]
unsafe fn scan_tiles<H, T, S, G, I, Op>(
    source: G,
    initial: I,
    operator: Op,
    statuses: *mut u64,
    out: *mut T,
) where
    H: Heads,
    T: DeviceData,
    S: Source<Item = (H, T)>,
    G: Fn() -> S + Sync,
    I: Fn() -> Option<T> + Sync,
    Op: Fn(T, T) -> T + Sync,
{
    let (source, initial, mut items) = (source(), initial(), unset());
    let part = Part::<Shape<S, T>>::of_warp(source.length());
    part.prefetch_later(&source);
    let mut heads = u32::from(part.start == 0 && lane() == 0);
    // SAFETY: as the caller promises. In an exclusive scan, only the first item is left unset, and it is a head.
    unsafe {
        part.load(
            &source,
            #[inline(always)]
            |item, (head, value): (H, T)| {
                heads |= u32::from(head.any()) << item;
                items[item].write(match initial {
                    Some(initial) if heads & 1 << item != 0 => operator(initial, value),
                    _ => value,
                });
            },
        );
        let (place, is_exclusive) = ((&part, source.length()), initial.is_some());
        scan_tile::<_, H, T>(place, &mut items, (heads, None), is_exclusive, statuses, &operator);
        #[unroll]
        for item in 0..Shape::<S, T>::ITEMS {
            if let Some(initial) = initial.filter(|_| heads & 1 << item != 0) {
                items[item].write(initial);
            }
        }
        part.store(&items, out);
    }
}

/// `initial` is a closure so that each instance knows whether it is exclusive.
pub fn scan<H: Heads, T: DeviceData, S: Source<Item = (H, T)>, O: Target<T>>(
    device: &Device,
    source: &S,
    initial: &(impl Fn() -> Option<T> + Sync),
    operator: &(impl Fn(T, T) -> T + Sync),
    out: O,
) -> Result<O::Made> {
    let tiles = source.length().div_ceil(Shape::<S, T>::TILE).max(1);
    let shape = Launch::new(tiles, THREADS).shared_bytes(look_back::shared_bytes::<Carry<H, T>>());
    // SAFETY: the shape and the statuses are as the kernel asks, and it sets a value for each item.
    unsafe {
        out.write(device, source.length(), |out| {
            let mut statuses = look_back::statuses::<Carry<H, T>>(device, tiles)?;
            device.with(shape).scan_tiles(move || source, initial, operator, &mut statuses, out)
        })
    }
}

/// Its runs may be longer than one load, since its stores go through shared memory.
struct ByKey<S, K, T>(PhantomData<(S, K, T)>);

impl<S: Source, K, T> Run for ByKey<S, K, T> {
    const RUN: usize = smaller(
        run_of(larger(S::BYTES.1, larger(size_of::<K>(), size_of::<T>())), LONG_RUN_BYTES),
        4,
    );
}

impl<S: Source, K, T> Layout for ByKey<S, K, T> {
    const ROWS: usize = {
        let held = larger(size_of::<K>(), 4) + larger(size_of::<T>(), 4);
        rows_of(larger(S::BYTES.0, held), by_key_bytes(size_of::<T>()), Self::RUN)
    };
}

impl<S: Source, K, T> ByKey<S, K, T> {
    /// The keys and then the totals take the same shared memory.
    const STAGE: usize =
        larger(Ranks::<Self>::shared_bytes::<K>(), Ranks::<Self>::shared_bytes::<T>());
}

/// Each head writes its key, and the total of the segment before. The item just past the end writes the last total.
///
/// # Safety
/// There is a block for each tile of one more item than the source has, with shared memory for [`carry_in`] and
/// [`Ranks::write`]. The outputs are as long as the source.
#[kernel(block = THREADS, min_blocks = by_key_blocks(size_of::<T>()))]
unsafe fn reduce_runs<K, T, S, G, Op>(
    source: G,
    operator: Op,
    statuses: *mut u64,
    out_keys: *mut K,
    out_totals: *mut T,
    count: *mut usize,
) where
    K: DeviceData,
    T: DeviceData,
    S: Source<Item = ((bool, K), T)>,
    G: Fn() -> S + Sync,
    Op: Fn(T, T) -> T + Sync,
{
    let (source, mut keys, mut items) = (source(), unset(), unset());
    let len = source.length();
    let part = Part::<ByKey<S, K, T>>::of_warp(len);
    part.prefetch_later(&source);
    let mut heads = u32::from(part.start == 0 && lane() == 0 && len > 0);
    // SAFETY: as the caller promises. Each item has one flag, so the warps' outputs fit together. The first head has
    // no total before it, and skips that.
    unsafe {
        part.load(
            &source,
            #[inline(always)]
            |item, ((is_head, key), value)| {
                heads |= u32::from(is_head) << item;
                keys[item].write(key);
                items[item].write(value);
            },
        );
        let ranks = Ranks::<ByKey<S, K, T>>::new(heads);
        let counted = (heads, Some(ranks.total));
        let before: usize = scan_tile((&part, len), &mut items, counted, true, statuses, &operator);
        let stage = stage::<ByKey<S, K, T>, Carry<usize, T>>(
            ByKey::<S, K, T>::STAGE / ByKey::<S, K, T>::TILE,
        );
        ranks.write(&keys, 0, stage.cast(), out_keys.add(before));
        ranks.write(
            &items,
            u32::from(before == 0),
            stage.cast(),
            out_totals.add(before).wrapping_sub(1),
        );

        if part.start <= len && (part.count as usize) < ByKey::<S, K, T>::PART {
            let segments = before + ranks.total as usize;
            #[unroll]
            for item in 0..ByKey::<S, K, T>::ITEMS {
                if Part::<ByKey<S, K, T>>::offset(item) == part.count && segments > 0 {
                    out_totals.add(segments - 1).write(items[item].assume_init());
                }
            }
            if lane() == 0 {
                count.write(segments);
            }
        }
    }
}

pub fn reduce_by_key_into<K, T, S, O>(
    device: &Device,
    source: &S,
    operator: &(impl Fn(T, T) -> T + Sync),
    (keys, totals): (ViewMut<K>, ViewMut<T>),
    count: O,
) -> Result<O::Made>
where
    K: DeviceData,
    T: DeviceData,
    S: Source<Item = ((bool, K), T)>,
    O: Target<usize>,
{
    check_room(&keys, source.length())?;
    check_room(&totals, source.length())?;
    let tiles = source.length() / ByKey::<S, K, T>::TILE + 1;
    let shape = Launch::new(tiles, THREADS)
        .shared_bytes(look_back::shared_bytes::<Carry<usize, T>>() + ByKey::<S, K, T>::STAGE);
    let mut statuses = look_back::statuses::<Carry<usize, T>>(device, tiles)?;
    // SAFETY: the shape and the statuses are as the kernel asks, and the warp at the end sets the count.
    unsafe {
        count.write(device, 1, |count| {
            device.with(shape).reduce_runs(
                move || source,
                operator,
                &mut statuses,
                keys,
                totals,
                count,
            )
        })
    }
}

pub fn reduce_by_key<K: DeviceData, T: DeviceData, S: Source<Item = ((bool, K), T)>>(
    device: &Device,
    source: &S,
    operator: &(impl Fn(T, T) -> T + Sync),
) -> Result<(Buffer<K>, Buffer<T>)> {
    let len = source.length();
    // SAFETY: only the values that the kernel sets are kept.
    let (mut keys, mut totals) =
        unsafe { (device.uninitialised(len)?, device.uninitialised(len)?) };
    let count = reduce_by_key_into(
        device,
        source,
        operator,
        (keys.view_mut(..), totals.view_mut(..)),
        ToHost,
    )?;
    Ok((shorten(keys, count)?, shorten(totals, count)?))
}
