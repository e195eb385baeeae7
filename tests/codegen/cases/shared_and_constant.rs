#![forbid(unsafe_code)]

use cuda_std::{prelude::*, *};

#[constant]
static SCALE: Constant<f32> = Constant::new(1.0);
//@ has: \.visible \.const .* SCALE
//@ has: ld\.const\.

static LARGE: [u8; 70_000] = {
    let mut bytes = [1; _];
    bytes[5] = 2;
    bytes
};
//@ flags: --constant-memory --trap-only
//@ has: \.global .*LARGE
static PRIMES: [u16; 5] = [2, 3, 5, 7, 11];
//@ has: \.const .*PRIMES

fn neighbour<T: bytemuck::Pod, const N: usize>(value: T, i: usize) -> T {
    let tile = shared![T; N; align = 128];
    tile.set(i, value);
    thread::sync_threads();
    tile.get(i ^ 1)
}
//@ 2 of: \.shared \.align 128 \.b8 \S+\[(64|96)\]

#[kernel]
pub fn spaces(table: GridConstant<[f32; 100]>, out: Output<f32>) {
    for (i, out) in out {
        let whole = neighbour::<u16, 48>(PRIMES[i] + u16::from(LARGE[i]), i);
        *out = neighbour::<f32, 16>(table[i], i) * *SCALE + shared::dynamic::<f32>().get(whole.into());
    }
}
//@ has: \.extern \.shared \.align 16 \.b8 \S+\[\]
//@ IR has: "grid_constant"
//@ has: st\.global\.
//@ lacks: __local_depot|\s(ld|st)\.[bfu]\d
