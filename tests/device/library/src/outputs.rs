//! Each kernel adds to what it owns, so that an element with two owners, or none, shows.

#![forbid(unsafe_code)]

use cuda_std::{grid, prelude::*};

/// The index, the owner and the number of visits.
pub type Visit = [u64; 3];

fn visit(element: &mut Visit, index: usize) {
    *element = [index as u64, grid::thread_rank(), element[2] + 1];
}

#[kernel]
pub fn visit_all(out: Output<Visit>) {
    out.into_iter().for_each(|(index, element)| visit(element, index));
}

#[kernel]
pub fn visit_own(mut out: Output<Visit>) {
    out.own().into_iter().for_each(|(index, element)| visit(element, index));
}

#[kernel]
pub fn visit_chunks(mut out: OutputChunks<Visit, 7>) {
    for (first, chunk) in out.iter_mut() {
        chunk.iter_mut().zip(first..).for_each(|(element, index)| visit(element, index));
    }
}

#[kernel]
pub fn visit_cells(out: Output2d<Visit>) {
    out.into_iter().for_each(|((x, y), element)| visit(element, y << 16 | x));
}
