//! Each kind of output. Most kernels add to what is there, so an element with two owners shows as one with none does.

use cuda_std::all::*;

/// Of the element at that position.
pub fn code(x: usize, y: usize, z: usize) -> u32 {
    (1 + x + 1000 * y + 1_000_000 * z) as u32
}

#[kernel]
pub fn cells(out: Output3d<u32>) {
    for ((x, y, z), out) in out {
        *out += code(x, y, z);
    }
}

#[kernel]
pub fn block_rows(out: BlockRows<u32>) {
    for (y, row) in out {
        // A collective call shows that the whole block is at the same row.
        let y = block::reduce(y, usize::max);
        row.into_iter().for_each(|(x, out)| *out += code(x, y, 0));
    }
}

#[kernel]
pub fn warp_rows(out: WarpRows<u32>) {
    for (y, row) in out {
        let y = warp::reduce(y, usize::max);
        row.into_iter().for_each(|(x, out)| *out += code(x, y, 0));
    }
}

#[kernel]
pub fn tiles(out: OutputTiles<u32, 12, 6, 3, 2>) {
    for ((x, y), out) in out.into_iter().flatten() {
        *out += code(x, y, 0);
    }
}

#[kernel]
pub fn tiles_3d(out: OutputTiles3d<u32, 8, 4, 3, 2, 1>) {
    for ((x, y, z), out) in out.into_iter().flatten() {
        *out += code(x, y, z);
    }
}

#[kernel]
pub fn register_tiles(out: OutputTiles<u32, 16, 8, 2, 1>) {
    for mut tile in out {
        let (left, top) = tile.origin();
        let of_row =
            |i| core::array::from_fn(|j| code(left + tile.column(j), top + tile.row(i), 0));
        let values: [[u32; 4]; 2] = core::array::from_fn(of_row);
        tile.update(&values, |cell, value| *cell += value);
    }
}

#[kernel]
pub fn row_sums(input: Input2d<u32>, of_blocks: BlockValues<u32>, of_warps: WarpValues<u32>) {
    for (y, sum) in of_blocks {
        sum.set(block::reduce(
            block::stride(input.width()).map(|x| input[[y, x]]).sum(),
            |a, b| a + b,
        ));
    }
    for (y, sum) in of_warps {
        sum.set(warp::reduce(
            warp::stride(input.width()).map(|x| input.row(y)[x]).sum(),
            |a, b| a + b,
        ));
    }
}

#[kernel]
pub fn crop(input: Input3d<u32>, out: Output3d<u32>) {
    for ((x, y, z), out) in out {
        *out = input[[z, y, x]];
    }
}

#[derive(Clone, Copy, DeviceData, PartialEq, Debug)]
pub struct Padded {
    pub small: u8,
    pub large: u64,
}

#[kernel]
pub fn permute(places: &[u32], to: Scatter<Padded>) {
    for i in grid::stride(places.len()) {
        to.set(places[i] as usize, Padded { small: i as u8, large: i as u64 });
    }
}

#[kernel]
pub fn own_cell(mut out: Output2d<u32>) {
    if let Some(((x, y), out)) = out.own() {
        *out = code(x, y, 0);
    }
}

#[kernel(block = 32)]
pub fn in_stated_blocks(out: Output2d<u32>) {
    out.into_iter().for_each(|(_, out)| *out = 1);
}

/// Scans of one type in a loop share their memory, and those of different types do not.
#[kernel(block = 256)]
pub fn repeated_scans(rounds: u32, mut out: Output<u32>) {
    let mut value = block::thread_rank();
    for _ in 0..rounds {
        value = block::inclusive_scan(value, u32::wrapping_add);
    }
    for _ in 0..rounds {
        value = block::inclusive_scan(value, u32::wrapping_add);
        value ^= block::reduce(value, u32::max);
    }
    out.own().into_iter().for_each(|(_, out)| *out = value);
}

/// The data ends the loop, so the blocks compare their barriers. With `strays`, one leaves or goes to another.
#[kernel]
pub fn count_down(strays: u32, left: &AtomicU32, out: Output<u32>) {
    let (is_stray, mut rounds) = (grid::block_rank() == 1, 0);
    while left.load(Relaxed) > 0 {
        match strays {
            1 if is_stray && rounds == 2 => return,
            2 if is_stray && rounds == 2 => grid::sync(),
            _ => grid::sync(),
        }
        if grid::thread_rank() == 0 {
            left.fetch_sub(1, Relaxed);
        }
        grid::sync();
        rounds += 1;
    }
    out.into_iter().for_each(|(_, out)| *out = rounds);
}

#[kernel]
pub fn take_tickets(next: &AtomicU32, tickets: Output<u32>) {
    tickets.into_iter().for_each(|(_, ticket)| *ticket = next.fetch_add(1, Relaxed));
}
