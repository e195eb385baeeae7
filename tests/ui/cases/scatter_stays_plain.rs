// A race could mix two values into one that is invalid.
use cuda_std::all::*;

#[kernel]
pub fn letters(out: Scatter<char>) {
    out.set(0, 'a');
}
//@ error: any bits must be a valid one
