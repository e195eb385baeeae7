use super::{Input, Output, bytes, hash};
use bitvec::prelude::*;
use core::hash::{BuildHasherDefault, Hasher};
use hashbrown::HashMap;
use heapless::{BinaryHeap, Deque, binary_heap::Min};
use itertools::Itertools;
use smallvec::SmallVec;

/// A hasher with no random seed.
#[derive(Default)]
struct FixedHasher(u64);

impl Hasher for FixedHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = (self.0 ^ hash(bytes)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// Counts keys in a growing map, then removes, filters and looks them up.
pub fn hashbrown(x: &Input, out: &mut Output) {
    let keys = bytes::<200>(x);
    let mut map = HashMap::<u8, usize, BuildHasherDefault<FixedHasher>>::default();
    for (i, &key) in keys.iter().enumerate() {
        *map.entry(key).or_default() += i;
    }
    out.put(map.len());
    keys.iter().step_by(9).for_each(|key| out.put(map.remove(key)));
    map.retain(|_, total| *total % 3 != 0);
    map.shrink_to_fit();
    keys.iter().step_by(7).for_each(|key| out.put(map.get(key).copied()));
    // The order of iteration depends on the target's group width.
    out.put(map.iter().map(|(&key, total)| usize::from(key) * total).sum::<usize>());
}

/// Sorts, groups, merges, combines and permutes with iterator adaptors.
pub fn itertools(x: &Input, out: &mut Output) {
    let values = bytes::<24>(x).map(u32::from);
    for (key, run) in &values.iter().chunk_by(|&value| value / 64) {
        out.put((key, run.sum::<u32>()));
    }
    let runs = values.chunks(8).map(|chunk| chunk.iter().sorted());
    runs.kmerge().dedup_with_count().for_each(|(count, &value)| out.put((count, value)));
    out.put(values.iter().tuple_windows().map(|(a, b)| a.abs_diff(*b)).position_max());
    out.put(values.iter().tuple_combinations().filter(|&(a, b)| a > b).count());
    for order in values.iter().step_by(6).permutations(2) {
        out.put(order[0] * 256 + order[1]);
    }
    out.put(hash(values.iter().k_smallest(5).join(", ").as_bytes()));
}

/// Edits a vector as it spills to the heap and moves back inline.
pub fn smallvec(x: &Input, out: &mut Output) {
    let mut values: SmallVec<[u8; 16]> =
        bytes::<32>(x).into_iter().take(x[0] as usize % 33).collect();
    out.put(values.spilled());
    values.insert_from_slice(values.len() / 2, &x[1].to_le_bytes());
    values.retain(|value| *value % 5 != 1);
    values.dedup();
    out.put((values.spilled(), hash(&values)));
    out.put(values.drain(..values.len() / 2).map(u32::from).sum::<u32>());
    values.shrink_to_fit();
    out.put((values.spilled(), hash(&values)));
}

/// Streams bytes through a fixed-capacity ring buffer and priority queue.
pub fn heapless(x: &Input, out: &mut Output) {
    let mut window = Deque::<u8, 5>::new();
    let mut queue = BinaryHeap::<u16, Min, 8>::new();
    for byte in bytes::<40>(x) {
        if window.is_full() {
            window.pop_front();
        }
        out.put(window.push_back(byte).is_ok());
        if queue.push(window.iter().map(|&byte| u16::from(byte)).sum()).is_err() {
            out.put(queue.pop());
        }
    }
    while let Some(sum) = queue.pop() {
        out.put(sum);
    }
}

/// Loads, stores, rotates and reverses bit ranges that straddle words, in both bit orders.
pub fn bitvec(x: &Input, out: &mut Output) {
    let [start, width, turn] = [x[0] % 150, 1 + x[1] % 64, x[2] % 100].map(|n| n as usize);
    let mut bits = BitArray::<_, Lsb0>::new(*x);
    out.put(bits[start..][..width].load_le::<u64>());
    bits[start..][..100].rotate_left(turn);
    bits[turn..][..width].reverse();
    out.put((bits[start..].count_ones(), bits[start..].first_zero()));
    out.put(bits.iter_ones().sum::<usize>());
    bits.into_inner().into_iter().for_each(|word| out.put(word));

    let mut packet = bytes::<32>(x);
    packet.view_bits_mut::<Msb0>()[start..][..width].store_be(x[3]);
    out.put(hash(&packet));
}
