//! Ordinary Rust that needs more stack, heap or output than the driver gives by default.

use core::hint::black_box;
use cuda_std::prelude::*;

struct Node(u32, Option<Box<Node>>);

trait Shape {
    fn weigh(&self, all: &[&dyn Shape], depth: u32) -> u32;
}

struct Leaf(u32);
struct Group(u32);

impl Shape for Leaf {
    fn weigh(&self, _: &[&dyn Shape], depth: u32) -> u32 {
        self.0 ^ depth
    }
}

pub const LINE_OF_RECURSION: u32 = line!() + 3;
impl Shape for Group {
    fn weigh(&self, all: &[&dyn Shape], depth: u32) -> u32 {
        all[usize::from(depth > 0) % all.len()].weigh(all, depth.wrapping_sub(1)).rotate_left(5)
            ^ self.0
            ^ depth
    }
}

pub fn weight(seed: u32, depth: u32) -> u32 {
    let all: [&dyn Shape; 2] = [&Leaf(seed), &Group(3)];
    all[usize::from(depth > 0)].weigh(&all, depth)
}

#[kernel]
pub fn through_dyn(depth: u32, out: Output<u32>) {
    out.into_iter().for_each(|(i, out)| *out = weight(i as u32, depth));
}

pub const LINE_OF_DROP: u32 = line!() + 4;
pub fn list_head(length: u32) -> u32 {
    let list = black_box((0..length).fold(None, |rest, value| Some(Box::new(Node(value, rest)))));
    let head = list.as_ref().map_or(0, |node| node.0 + node.1.as_ref().map_or(0, |next| next.0));
    drop(list);
    head
}

#[kernel]
pub fn drop_list(length: u32, out: &mut u32) {
    *out = list_head(length);
}

pub fn everyday_of(seed: u32, length: u32) -> [u32; 4] {
    let values =
        || (0..length).map(|i| (i ^ seed).wrapping_mul(0x9E37_79B9) >> 7).collect::<Vec<_>>();
    let (mut stable, mut unstable) = (values(), values());
    stable.sort();
    unstable.sort_unstable_by_key(|value| !value);
    let text = format!("{} {:.3e} {:?}", seed as f32 / 7.0, f64::from(seed).recip(), Some(1e300));
    let hash = |hash: u32, value: u32| hash.wrapping_mul(31).wrapping_add(value);
    [
        stable.into_iter().fold(0, hash),
        unstable.into_iter().fold(0, hash),
        text.bytes().map(u32::from).fold(0, hash),
        list_head(100),
    ]
}

#[kernel]
pub fn everyday(length: u32, out: Output<[u32; 4]>) {
    out.into_iter().for_each(|(i, out)| *out = everyday_of(i as u32, length));
}

/// The kernel's own frame is over the driver's default, which the driver ignores beside a call through a pointer.
#[kernel]
pub fn large_frame(depth: u32, out: &mut u32) {
    let table = black_box([depth; 1000]);
    *out = weight(table[depth as usize % 1000], depth);
}

pub const LINE_OF_ALLOCATION: u32 = line!() + 6;
#[kernel]
pub fn small_vectors(length: u32, out: Output<u32>) {
    for (i, out) in out {
        let mut values = Vec::new();
        for value in 0..length {
            values.push(value + i as u32);
        }
        *out = black_box(values).iter().sum();
    }
}

pub const LINE_OF_FORMAT: u32 = line!() + 4;
#[kernel]
#[rustfmt::skip]
pub fn long_text(width: usize, out: Output<usize>) {
    out.into_iter().for_each(|(_, out)| *out = black_box(format!("{:width$}", 1)).leak().len());
}

#[kernel]
pub fn print_ranks(count: usize) {
    cuda_std::grid::stride(count).for_each(|i| println!("line {i}"));
}

#[kernel]
pub fn print_then_panic() {
    println!("last words");
    panic!("never waited for");
}
