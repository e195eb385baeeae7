// Every block makes the same number of rounds, so the blocks compare nothing.
use cuda_std::all::*;

#[kernel]
pub fn rounds(count: u32, mut values: Output<f32>) {
    for _ in 0..count {
        values.iter_mut().for_each(|(_, value)| *value = value.sqrt());
        grid::sync();
    }
}
//@ flags: --disable-pass fast-path
//@ 1 of: (atom|red)\.[a-z.]*add
//@ lacks: bar\.red|all_have
