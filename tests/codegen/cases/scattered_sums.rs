// All three streams are loaded before the first check on what they hold, and the addition waits for no answer.
use cuda_std::{
    atomic::{AtomicF32, Ordering::Relaxed},
    prelude::*,
};

#[kernel]
pub fn scatter(rows: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &[AtomicF32]) {
    let i = thread::index_1d() as usize;
    if i < values.len() {
        y[rows[i] as usize].fetch_add(values[i] * x[columns[i] as usize], Relaxed);
    }
}
//@ IR has: define void @scatter\(([^}]|\}[^\n])*(load i32[^\n]*\n(  %[^\n]*\n|  call[^\n]*\n)*?  %\w+ = )load i32
//@ has: red\.relaxed\.gpu\.global\.add\.f32
//@ lacks: isspacep\.local[^\n]*\n[^$]*red\.relaxed\.gpu\.global\.add\.f32
