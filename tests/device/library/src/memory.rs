//! Shared, constant and local memory, and wide accesses.

use crate::put;
use core::{cell::Cell, hint::black_box};
use cuda_std::{
    Constant, GridConstant, address_space, block,
    bytemuck::Pod,
    constant, grid, mem,
    prelude::*,
    ptr::{AddressSpace::*, *},
    random::{Philox, philox4x32},
    shared,
    wide::{self, Wide},
};

/// One that is this instance's own.
#[inline(never)]
fn cell<T: Pod, const TAG: usize>() -> shared::Shared<T> {
    shared![T; 1]
}

#[kernel(block = 1)]
pub fn shared_instances(x: u32, out: Output<[u32; 6]>) {
    cell::<u32, 0>().set(0, x);
    cell::<u32, 1>().set(0, x + 1);
    cell::<i32, 0>().set(0, x as i32 + 2);
    let (first, second) = (shared![u32; 1], shared![u32; 1]);
    first.set(0, x + 3);
    second.set(0, x + 4);
    device_helper::own_copy_of_cell().set(0, x + 5);
    let row = [
        cell::<u32, 0>().get(0),
        cell::<u32, 1>().get(0),
        cell::<i32, 0>().get(0) as u32,
        first.get(0),
        second.get(0),
        device_helper::cell().get(0),
    ];
    put(out, row);
}

/// Cuts dynamic shared memory into bytes and words, and reverses each across the block.
#[kernel]
pub fn dynamic_shared(out: Output<[u64; 5]>) {
    let (rank, size) = (block::thread_rank() as usize, block::size() as usize);
    let (bytes, rest) = shared::dynamic::<u8>().split_at(size);
    let (words, fixed) = (rest.cast::<u64>(), shared![u16; 100]);
    fixed.fill(9);
    bytes.set(rank, rank as u8);
    words.set(words.len() - 1 - rank, (rank as u64) << 33);
    thread::sync_threads();
    let other = size - 1 - rank;
    let row = [
        u64::from(bytes.get(other)) + u64::from(fixed.get(rank % 100)),
        words.get(words.len() - 1 - other),
        words.len() as u64,
        mem::dynamic_smem_size().into(),
        (mem::total_smem_size() >= mem::dynamic_smem_size() + 200).into(),
    ];
    put(out, row);
}

pub const ROUNDS: usize = 48;

/// Large once unrolled, with a choice of array at every step.
#[kernel(block = 128)]
pub fn two_shared_arrays(inputs: &[u32], out: Output<u32>) {
    let (left, right, rank) = (shared![u32; 128], shared![u32; 128], block::thread_rank() as usize);
    let mut state = inputs[rank];
    left.set(rank, 0);
    right.set(rank, 0);
    #[unroll]
    for round in 0..ROUNDS {
        match state % 3 {
            0 => left.set(rank, state),
            1 => right.set(rank, !state),
            _ => (if state & 8 == 0 { left } else { right }).set(rank, state / 2),
        }
        thread::sync_threads();
        let other = (rank + round) % 128;
        state = state.wrapping_mul(0x9E37_79B1).rotate_left(7)
            ^ left.get(other)
            ^ right.get(other) >> 1;
        thread::sync_threads();
    }
    put(out, state);
}

#[constant]
pub static WEIGHTS: Constant<[u32; 4]> = Constant::new([1, 2, 3, 4]);

#[kernel]
pub fn read_constant(out: Output<u32>) {
    put(out, WEIGHTS[0] * 1000 + WEIGHTS[block::thread_rank() as usize]);
}

#[kernel]
pub fn read_grid_constant(
    before: u8,
    table: GridConstant<[u16; 500]>,
    after: u8,
    out: Output<u16>,
) {
    put(out, table[grid::thread_rank() as usize] + u16::from(before) - u16::from(after));
}

/// Which memory each of four pointers is into, and whether it survives the two conversions.
#[kernel]
pub unsafe fn address_spaces(global: &u32, out: Output<[[bool; 5]; 4]>) {
    let local = black_box(0u32);
    let first_shared = black_box(shared::dynamic_shared_mem::<u32>());
    assert!(!first_shared.is_null() && black_box(core::ptr::NonNull::new(first_shared)).is_some());
    let pointers = [
        &raw const *global,
        first_shared.cast_const(),
        WEIGHTS.as_ptr(),
        black_box(&raw const local),
    ];
    let spaces = [Global, Shared, Constant, Local];
    let row = |index: usize| unsafe {
        let (pointer, space) = (pointers[index], spaces[index]);
        let [a, b, c, d] = spaces.map(|space| is_in_address_space(pointer, space));
        let within = convert_generic_to_specific_address_space(pointer, space);
        [a, b, c, d, convert_specific_address_space_to_generic(within, space) == pointer]
    };
    put(out, core::array::from_fn(row));
}

struct PerThread(Cell<u32>, Cell<u32>);
unsafe impl Sync for PerThread {}

#[address_space(local)]
static TALLY: PerThread = PerThread(Cell::new(100), Cell::new(7));

#[kernel]
pub fn local_static(out: Output<u32>) {
    #[inline(never)]
    fn add(amount: u32) {
        TALLY.1.set(TALLY.1.get() + amount);
    }
    (0..3).for_each(|_| add(thread::index()));
    thread::sync_threads();
    put(out, TALLY.0.get() + TALLY.1.get());
}

#[kernel]
pub unsafe fn raw_heap(out: Output<u32>) {
    unsafe {
        let block = black_box(mem::malloc(64)).cast::<u32>();
        block.add(15).write_volatile(thread::index());
        thread::sync_threads();
        put(out, block.add(15).read_volatile());
        mem::free(block.cast());
    }
}

#[kernel]
pub fn wide_copy(values: &[u16], skipped: usize, out: Output<Wide<[u16; 8]>>) {
    let (before, groups, after) = wide::split::<_, 8>(&values[skipped..]);
    for (i, out) in out {
        let edges = [before.len() as u16, after.len() as u16, 0, 0, 0, 0, 0, 0];
        match groups.get(i) {
            Some(group) => out.store(group.load().map(|x| !x)),
            None => *out = Wide::new(edges),
        }
    }
}

#[kernel]
pub fn philox_blocks(inputs: &[([u32; 4], [u32; 2])], out: Output<[u32; 4]>) {
    out.into_iter().for_each(|(i, out)| *out = philox4x32(inputs[i].0, inputs[i].1));
}

/// Two uniform draws, then four normal ones.
pub fn draw(seed: u64, stream: usize) -> [f64; 6] {
    let mut random = Philox::new(seed, stream as u64);
    random.skip(stream as u64 % 7);
    let (single, double, [a, b]) =
        (random.uniform_f32(), random.uniform_f64(), random.normal_pair_f64());
    [single.into(), double, a, b, random.normal_f32().into(), random.normal_f64()]
}

#[kernel]
pub fn draws(seed: u64, out: Output<[f64; 6]>) {
    out.into_iter().for_each(|(i, out)| *out = draw(seed, i));
}
