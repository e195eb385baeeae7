#![no_std]

use cuda_std::all::*;

#[kernel]
pub fn square(numbers: &[u32], squares: Output<u32>) {
    for (i, square) in squares {
        *square = numbers[i] * numbers[i];
    }
}
