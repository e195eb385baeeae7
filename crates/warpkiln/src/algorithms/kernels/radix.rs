//! One-sweep radix sort: one launch counts all digits, and then each byte takes one stable pass, from the lowest.
//!
//! In a pass, a block counts its tile's digits and publishes the counts at once. It then sorts the tile in shared
//! memory, by which time the earlier tiles have published theirs, and each thread looks back for one digit.
//!
//! No closure runs here, and [`Key`] is sealed. So a key always has the digits that were counted, which keeps the
//! stores in bounds. Where the key is one of its value's fields, the passes read it there, and move only the values.

use super::{
    digits::{DIGITS, Summary, count, extract, field_of, passes},
    lanes::{earlier_lanes, lane, opaque, peers, scan_lanes, sync_warp},
    source::write_whole,
    target::zeros,
    tile::{Items, MOST_ITEMS, keep_apart, unset},
    tuning::{
        FEWEST_FOR_ROOMY, POLL_NANOSECONDS, PREFETCH_BYTES, RADIX_PAIR_BLOCKS, RADIX_WINDOW,
        THREADS, WARPS, larger, radix_items, radix_key_blocks,
    },
};
use crate::{
    Buffer, Device, Launch, Result, View, ViewMut,
    algorithms::keys::{Key, Unsigned},
};
use cuda_std::{
    DeviceData,
    atomic::{AtomicU64, Ordering::Relaxed, SharedAtomic},
    device, kernel, mem, shared, thread, warp,
};
use std::{marker::PhantomData, mem::MaybeUninit};

/// A status is a count below this bit, and above it `2 * pass + 1`, or one more for a running total. So the passes can
/// share their statuses with no clearing in between.
const STATE_SHIFT: u32 = 56;

/// How much shared memory a tile may take.
trait Room: Send + Sync + 'static {
    const IS_ROOMY: bool;
}

struct Usual;
struct Roomy;

impl Room for Usual {
    const IS_ROOMY: bool = false;
}

impl Room for Roomy {
    const IS_ROOMY: bool = true;
}

struct Sizes<K, V, R>(PhantomData<(K, V, R)>);

impl<K: Key, V, R: Room> Sizes<K, V, R> {
    const ITEMS: usize = radix_items(size_of::<K::Bits>(), size_of::<V>(), R::IS_ROOMY);
    const TILE: usize = THREADS * Self::ITEMS;

    // Shared memory has each digit's offset, the warps' sums, the pass, the keys and each warp's counters. The values later take
    // the place of the last two.
    const SUMS: usize = DIGITS * 8;
    const STAGE: usize = Self::SUMS + WARPS * 8 + 16;
    const COUNTERS: usize = Self::STAGE + Self::TILE * size_of::<K::Bits>();
    const SHARED: usize =
        larger(Self::COUNTERS + WARPS * DIGITS * 4, Self::STAGE + Self::TILE * size_of::<V>());
}

/// The sum of the earlier threads' values.
///
/// # Safety
/// The whole block calls it. `sums` has room for each warp, and no thread still reads it.
#[device]
#[inline(always)]
unsafe fn sum_before<T: Copy + Default + std::ops::Add<Output = T> + std::ops::Sub<Output = T>>(
    value: T,
    sums: *mut T,
) -> T {
    // SAFETY: as the caller promises.
    unsafe {
        let scanned = scan_lanes::<T, 5>(MaybeUninit::new(value), lane(), &T::add).assume_init();
        if lane() == 31 {
            sums.add(warp::rank() as usize).write(scanned);
        }
        thread::sync_threads();
        let mut before = scanned - value;
        #[unroll]
        for warp in 0..WARPS - 1 {
            let sum = sums.add(warp).read();
            before = before + if (warp as u32) < warp::rank() { sum } else { T::default() };
        }
        before
    }
}

/// How many keys of the earlier tiles come before this tile's, for one digit.
///
/// # Safety
/// `status` is that digit's in `tile`, which is not the first.
#[device]
#[inline(always)]
unsafe fn look_back(status: *mut u64, tile: u32, own_total: u64) -> u64 {
    let (mut sum, mut next) = (0, 1);
    loop {
        let mut words = [0; RADIX_WINDOW];
        #[unroll]
        for step in 0..RADIX_WINDOW {
            let back = tile.min(next + step as u32) as usize;
            // SAFETY: the tile exists, and all access to its status is atomic.
            words[step] = unsafe { AtomicU64::from_ptr(status.sub(back * DIGITS)) }.load(Relaxed);
        }
        #[unroll]
        for step in 0..RADIX_WINDOW {
            let state = words[step] >> STATE_SHIFT;
            if state < own_total {
                thread::nanosleep(POLL_NANOSECONDS);
                break;
            }
            sum += words[step] & ((1 << STATE_SHIFT) - 1);
            if state > own_total {
                return sum;
            }
            next += 1;
        }
    }
}

/// A `T` from every 32nd element from `first`, as far as `count`.
///
/// # Safety
/// The tile has `count` elements, with a `T` where each starts.
#[device]
#[inline(always)]
unsafe fn load<K: Key, V, R: Room, E, T: Copy>(
    tile: *const E,
    first: usize,
    count: usize,
) -> Items<T> {
    let mut items = unset();
    // SAFETY: as the caller promises.
    unsafe {
        if count == Sizes::<K, V, R>::TILE {
            #[unroll]
            for item in 0..Sizes::<K, V, R>::ITEMS {
                items[item].write(tile.add(first).add(item * 32).cast::<T>().read());
            }
        } else if size_of::<T>() > 0 {
            #[unroll]
            for item in 0..Sizes::<K, V, R>::ITEMS {
                if ((item * 32) as i32) < count as i32 - first as i32 {
                    items[item].write(tile.add(first).add(item * 32).cast::<T>().read());
                }
            }
            keep_apart();
        }
    }
    items
}

/// # Safety
/// There is a block for each tile, with `Sizes::SHARED`. The four arrays have `len` elements. The summary is that of
/// these keys, the statuses started as zeros, and the earlier passes have run.
#[device]
#[inline(always)]
unsafe fn sweep<K: Key + DeviceData, V: DeviceData, R: Room>(
    keys: [*mut K; 2],
    values: [*mut V; 2],
    len: usize,
    pass: u32,
    summary: &[u64],
    statuses: *mut u64,
) {
    let (tile, rank, warp) =
        (thread::block_idx_x(), thread::thread_idx_x() as usize, warp::rank() as usize);
    let start = tile as usize * Sizes::<K, V, R>::TILE;
    let count = (len - start).min(Sizes::<K, V, R>::TILE);
    let is_full = count == Sizes::<K, V, R>::TILE;
    let has_values = size_of::<V>() > 0;

    // SAFETY: as the caller promises. Barriers part each use of shared memory from the next. A tile's ranks are a
    // permutation, in which the padding of the last tile comes last, and the counts give each key a place of its own.
    unsafe {
        // A pass in which all keys have one digit is skipped, but for one that copies if the rest are odd in number.
        let uniform = *summary.get_unchecked(Summary::<K>::UNIFORM) as u32;
        let lowest = uniform & uniform.wrapping_neg();
        let running = !uniform | if uniform.count_ones() % 2 == 1 { lowest } else { 0 };
        if running >> pass & 1 == 0 {
            return;
        }
        let is_back = (running & ((1 << pass) - 1)).count_ones() % 2 == 1;
        let (keys_in, keys_out) = if is_back { (keys[1], keys[0]) } else { (keys[0], keys[1]) };
        let (values_in, values_out) =
            if is_back { (values[1], values[0]) } else { (values[0], values[1]) };
        let field = field_of::<K, V>(summary);
        if uniform >> pass & 1 == 1 {
            #[unroll(4)]
            for index in (start + rank..start + count).step_by(THREADS) {
                let value = values_in.add(index).read();
                if field.is_none() {
                    keys_out.add(index).write(keys_in.add(index).read());
                }
                values_out.add(index).write(value);
            }
            return;
        }

        // A later block's keys, and this one's values, which it loads only once the keys are ranked.
        let later = start
            + const {
                PREFETCH_BYTES / (size_of::<K>() + size_of::<V>()) / Sizes::<K, V, R>::TILE
                    * Sizes::<K, V, R>::TILE
            };
        let has_later = later + Sizes::<K, V, R>::TILE <= len;
        if rank == 0 && field.is_some() {
            if has_later {
                mem::prefetch(values_in.add(later), Sizes::<K, V, R>::TILE as u32);
            }
        } else if rank == 0 {
            if has_later {
                mem::prefetch(keys_in.add(later), Sizes::<K, V, R>::TILE as u32);
            }
            mem::prefetch(values_in.add(start), count as u32);
        }

        let memory = shared::dynamic_shared_mem::<u8>();
        let (offsets, sums) = (memory.cast::<usize>(), memory.add(Sizes::<K, V, R>::SUMS));
        let (pass_again, stage) =
            (sums.add(WARPS * 8).cast::<u32>(), memory.add(Sizes::<K, V, R>::STAGE));
        let counters = memory.add(Sizes::<K, V, R>::COUNTERS).cast::<u32>();
        let own_counters = counters.add(warp * DIGITS);

        // A warp has consecutive rows of 32 keys.
        let first = warp * 32 * Sizes::<K, V, R>::ITEMS + lane() as usize;
        let own = count.saturating_sub(first) as u32;
        let mut bits = [K::Bits::MAX; MOST_ITEMS];
        let keys = match field {
            Some(offset) => {
                let keys =
                    load::<K, V, R, V, K>(values_in.add(start).byte_add(offset), first, count);
                keep_apart();
                keys
            }
            None => load::<K, V, R, K, K>(keys_in.add(start), first, count),
        };
        if is_full {
            #[unroll]
            for item in 0..Sizes::<K, V, R>::ITEMS {
                bits[item] = keys[item].assume_init().to_ordered();
            }
        } else {
            #[unroll]
            for item in 0..Sizes::<K, V, R>::ITEMS {
                if item as u32 * 32 < opaque(own) {
                    bits[item] = keys[item].assume_init().to_ordered();
                }
            }
            keep_apart();
        }
        if rank == 0 {
            pass_again.write(pass);
        }
        #[unroll]
        for row in 0..DIGITS / 32 {
            own_counters.add(row * 32 + lane() as usize).write(0);
        }
        sync_warp();
        #[unroll]
        for item in 0..Sizes::<K, V, R>::ITEMS {
            SharedAtomic::<u32>::from_ptr(own_counters.add(bits[item].byte(pass) as usize))
                .fetch_add(1, Relaxed);
        }
        thread::sync_threads();

        // This thread's digit: its count is published, and each warp's counter becomes the rank of its first such key.
        let (mut in_warps, mut in_tile) = ([0; WARPS], 0);
        #[unroll]
        for warp in 0..WARPS {
            in_warps[warp] = in_tile;
            in_tile += counters.add(warp * DIGITS + rank).read();
        }
        let (status, own_total) =
            (statuses.add(tile as usize * DIGITS + rank), u64::from(2 * pass + 1));
        let publish = |state: u64, before: u64| {
            AtomicU64::from_ptr(status)
                .store(state << STATE_SHIFT | (before + u64::from(in_tile)), Relaxed)
        };
        if tile == 0 {
            let before =
                sum_before(*summary.get_unchecked(pass as usize * DIGITS + rank), sums.cast());
            publish(own_total + 1, before);
            offsets.add(rank).write(before as usize);
            thread::sync_threads();
        } else {
            publish(own_total, 0);
        }
        let digit_start = sum_before(in_tile, sums.cast());
        #[unroll]
        for warp in 0..WARPS {
            counters.add(warp * DIGITS + rank).write(digit_start + in_warps[warp]);
        }
        thread::sync_threads();

        // If ptxas knew that these are the digits that it has counted, it would keep them all in registers.
        let pass = pass_again.read();
        // Ranks are kept two to a register, and digits four.
        let mut ranks = [0; MOST_ITEMS / 2];
        #[unroll]
        for item in 0..Sizes::<K, V, R>::ITEMS {
            let digit = bits[item].byte(pass);
            let (peers, counter) = (peers(digit), own_counters.add(digit as usize));
            let own = counter.read() + (peers & earlier_lanes()).count_ones();
            sync_warp();
            if peers & !earlier_lanes() << 1 == 0 {
                counter.write(own + 1);
            }
            sync_warp();
            stage.cast::<K::Bits>().add(own as usize).write(bits[item]);
            ranks[item / 2] = opaque(ranks[item / 2] | own << (item % 2 * 16));
        }

        let items = load::<K, V, R, V, V>(values_in.add(start), first, count);
        let before = if tile == 0 {
            offsets.add(rank).read()
        } else {
            let before = look_back(status, tile, own_total);
            publish(own_total + 1, before);
            before as usize
        };
        // From a rank in the tile to a place in the output, in bytes.
        let offset_for = |size: usize| before.wrapping_sub(digit_start as usize).wrapping_mul(size);
        offsets.add(rank).write(offset_for(size_of::<K>()));
        thread::sync_threads();

        let mut digits = [0; MOST_ITEMS / 4];
        let (staged, out) = (stage.cast::<K::Bits>().add(rank), keys_out.wrapping_add(rank));
        let mut next_key = {
            #[inline(always)]
            |item: usize| {
                let key = staged.add(item * THREADS).read();
                digits[item / 4] = opaque(digits[item / 4] | key.byte(pass) << (item % 4 * 8));
                key
            }
        };
        if field.is_some() {
            #[unroll]
            for item in 0..Sizes::<K, V, R>::ITEMS {
                next_key(item);
            }
        } else {
            write_rows::<K, V, R, _>(
                count,
                #[inline(always)]
                |item| {
                    let key = next_key(item);
                    let place = out.wrapping_byte_add(offsets.add(key.byte(pass) as usize).read());
                    (place.wrapping_add(item * THREADS), MaybeUninit::new(K::from_ordered(key)))
                },
            );
        }
        if !has_values {
            return;
        }
        let stage = stage.cast::<MaybeUninit<V>>();
        thread::sync_threads();
        offsets.add(rank).write(offset_for(size_of::<V>()));
        #[unroll]
        for item in 0..Sizes::<K, V, R>::ITEMS {
            stage.add((ranks[item / 2] >> (item % 2 * 16) & 0xFFFF) as usize).write(items[item]);
        }
        thread::sync_threads();
        let (staged, out) = (stage.add(rank), values_out.wrapping_add(rank));
        write_rows::<K, V, R, _>(
            count,
            #[inline(always)]
            |item| {
                let offset = offsets.add(digits[item / 4].byte(item as u32 % 4) as usize).read();
                (
                    out.wrapping_byte_add(offset).wrapping_add(item * THREADS),
                    staged.add(item * THREADS).read(),
                )
            },
        );
    }
}

/// Writes what `row` gives for each of the tile's rows of `THREADS`, where this thread has an element.
///
/// # Safety
/// Those places are this thread's to write.
#[device]
#[inline(always)]
unsafe fn write_rows<K: Key, V, R: Room, T>(
    count: usize,
    mut row: impl FnMut(usize) -> (*mut T, MaybeUninit<T>),
) {
    // SAFETY: as the caller promises.
    let write = |(place, value): (*mut T, _)| unsafe { write_whole(place, value) };
    if count == Sizes::<K, V, R>::TILE {
        #[unroll]
        for item in 0..Sizes::<K, V, R>::ITEMS {
            write(row(item));
        }
    } else {
        #[unroll]
        for item in 0..Sizes::<K, V, R>::ITEMS {
            if thread::thread_idx_x() + ((item * THREADS) as u32) < count as u32 {
                write(row(item));
            }
        }
        keep_apart();
    }
}

/// # Safety
/// As for [`sweep`].
#[kernel(block = THREADS, min_blocks = radix_key_blocks(R::IS_ROOMY))]
unsafe fn sweep_keys<K: Key + DeviceData, R: Room>(
    _room: PhantomData<R>,
    keys: *mut [K],
    spare: *mut K,
    pass: u32,
    summary: &[u64],
    statuses: *mut u64,
) {
    let (both, values) = ([keys.cast(), spare], [std::ptr::dangling_mut(); 2]);
    // SAFETY: as the caller promises.
    unsafe { sweep::<K, (), R>(both, values, keys.len(), pass, summary, statuses) }
}

/// # Safety
/// As for [`sweep`].
#[allow(clippy::too_many_arguments, reason = "a buffer is a parameter of its own")]
#[kernel(block = THREADS, min_blocks = RADIX_PAIR_BLOCKS)]
unsafe fn sweep_pairs<K: Key + DeviceData, V: DeviceData, R: Room>(
    _room: PhantomData<R>,
    keys: *mut [K],
    spare_keys: *mut K,
    values: *mut [V],
    spare_values: *mut V,
    pass: u32,
    summary: &[u64],
    statuses: *mut u64,
) {
    let (both, values) = ([keys.cast(), spare_keys], [values.cast(), spare_values]);
    // SAFETY: as the caller promises.
    unsafe { sweep::<K, V, R>(both, values, keys.len(), pass, summary, statuses) }
}

/// A pass's launch, and room for the summary followed by the statuses.
fn prepare<K: Key, V, R: Room>(device: &Device, len: usize) -> Result<(Launch, Buffer<u64>)> {
    let tiles = len.div_ceil(Sizes::<K, V, R>::TILE);
    let scratch = zeros::<u64>(device, Summary::<K>::WORDS + tiles * DIGITS)?;
    Ok((Launch::new(tiles, THREADS).shared_bytes(Sizes::<K, V, R>::SHARED), scratch))
}

/// Whether roomy tiles would be any larger. If not, their kernel is not compiled.
const fn gains_room<K: Key, V>() -> bool {
    Sizes::<K, V, Roomy>::ITEMS > Sizes::<K, V, Usual>::ITEMS
}

/// The data-centre GPUs since Ampere have at least 164 KiB for each multiprocessor, and the others at most 100.
fn has_room(device: &Device, len: usize) -> bool {
    len >= FEWEST_FOR_ROOMY && matches!(device.capability(), Some(80 | 90 | 100 | 103))
}

pub fn radix_sort<K: Key + DeviceData>(device: &Device, keys: ViewMut<K>) -> Result<()> {
    if keys.len() < 2 {
        Ok(())
    } else if const { gains_room::<K, ()>() } && has_room(device, keys.len()) {
        sort_keys::<K, Roomy>(device, keys)
    } else {
        sort_keys::<K, Usual>(device, keys)
    }
}

fn sort_keys<K: Key + DeviceData, R: Room>(device: &Device, mut keys: ViewMut<K>) -> Result<()> {
    // SAFETY: a pass fills the spare buffer before another reads it.
    let mut spare = unsafe { device.uninitialised::<K>(keys.len()) }?;
    let (shape, mut scratch) = prepare::<K, (), R>(device, keys.len())?;
    let (mut summary, mut statuses) = scratch.split_at_mut(Summary::<K>::WORDS);
    count(device, keys.view(..), summary.view_mut(..))?;
    for pass in 0..passes::<K>() as u32 {
        let (keys, summary, statuses) =
            (keys.view_mut(..), summary.view(..), statuses.view_mut(..));
        // SAFETY: it is all as `sweep` asks.
        unsafe {
            device.with(shape).sweep_keys(
                PhantomData::<R>,
                keys,
                &mut spare,
                pass,
                summary,
                statuses,
            )
        }?;
    }
    Ok(())
}

/// Panics unless there is a value for each key, of at most `LARGEST_RADIX_VALUE` bytes.
pub fn radix_sort_pairs<K: Key + DeviceData, V: DeviceData>(
    device: &Device,
    keys: ViewMut<K>,
    values: ViewMut<V>,
) -> Result<()> {
    // SAFETY: the keys are set, and are the ones counted.
    unsafe { sort_pairs(keys, values, &|keys, _, summary| count(device, keys.view(..), summary)) }
}

/// Panics if a value has more than `LARGEST_RADIX_VALUE` bytes.
pub fn radix_sort_by_key<K: Key + DeviceData, V: DeviceData>(
    device: &Device,
    values: ViewMut<V>,
    key: &(impl Fn(&V) -> K + Sync),
) -> Result<()> {
    // SAFETY: `extract` sets the keys, and counts those.
    unsafe {
        let mut keys = device.uninitialised::<K>(values.len())?;
        sort_pairs(keys.view_mut(..), values, &|keys, values, summary| {
            extract(device, values, key, keys, summary)
        })
    }
}

/// Moves each of `values` as the key of the item at its index moves. Panics unless the items are too large
/// for [`radix_sort_by_key`], and there is a value for each.
pub fn radix_sort_by_keys_of<K: Key + DeviceData, T: DeviceData, V: DeviceData>(
    items: View<T>,
    key: &(impl Fn(&T) -> K + Sync),
    values: ViewMut<V>,
) -> Result<()> {
    assert!(size_of::<T>() > super::LARGEST_RADIX_VALUE);
    let device = items.device();
    // SAFETY: `extract` sets the keys, and counts those. It looks for none in an item that large.
    unsafe {
        let mut keys = device.uninitialised::<K>(items.len())?;
        sort_pairs(keys.view_mut(..), values, &|keys, _, summary| {
            extract(device, items, key, keys, summary)
        })
    }
}

/// It is given the keys, the values and a summary of zeros.
type Summarise<'a, K, V> = &'a dyn Fn(ViewMut<K>, View<V>, ViewMut<u64>) -> Result<()>;

/// # Safety
/// `summarise` leaves the keys set, and the summary as theirs.
unsafe fn sort_pairs<K: Key + DeviceData, V: DeviceData>(
    keys: ViewMut<K>,
    values: ViewMut<V>,
    summarise: Summarise<K, V>,
) -> Result<()> {
    assert!(values.len() == keys.len() && size_of::<V>() <= super::LARGEST_RADIX_VALUE);
    // SAFETY: as the caller promises.
    unsafe {
        if keys.len() < 2 {
            Ok(())
        } else if const { gains_room::<K, V>() } && has_room(keys.device(), keys.len()) {
            sort_pairs_in::<K, V, Roomy>(keys, values, summarise)
        } else {
            sort_pairs_in::<K, V, Usual>(keys, values, summarise)
        }
    }
}

/// # Safety
/// As for [`sort_pairs`].
unsafe fn sort_pairs_in<K: Key + DeviceData, V: DeviceData, R: Room>(
    mut keys: ViewMut<K>,
    mut values: ViewMut<V>,
    summarise: Summarise<K, V>,
) -> Result<()> {
    let (device, len) = (keys.device(), keys.len());
    // SAFETY: a pass fills the spare buffers before another reads them.
    let (mut spare_keys, mut spare_values) =
        unsafe { (device.uninitialised::<K>(len)?, device.uninitialised::<V>(len)?) };
    let (shape, mut scratch) = prepare::<K, V, R>(device, len)?;
    let (mut summary, mut statuses) = scratch.split_at_mut(Summary::<K>::WORDS);
    summarise(keys.view_mut(..), values.view(..), summary.view_mut(..))?;
    // SAFETY: it is all as `sweep` asks.
    (0..passes::<K>() as u32).try_for_each(|pass| unsafe {
        device.with(shape).sweep_pairs(
            PhantomData::<R>,
            keys.view_mut(..),
            &mut spare_keys,
            values.view_mut(..),
            &mut spare_values,
            pass,
            summary.view(..),
            statuses.view_mut(..),
        )
    })
}
