// Of the six indices, only the lowest and the highest are compared.
use cuda_std::prelude::*;

#[kernel]
pub fn star(places: &[u16], field: &[f32], n: u16, out: Output<f32>) {
    for (i, out) in out {
        let (at, n) = (places[i] as usize, n as usize % 1024 + 1);
        *out = [1, n, 2 * n + 1].map(|step| field[at + step] - field[at.wrapping_sub(step)]).iter().sum();
    }
}
//@ IR lacks: define void @star\((([^}]|\}[^\n])*icmp){11}
//@ has: star_general
