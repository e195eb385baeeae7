use super::{Library, Named, collect, messages::panic_of, random, run};
use crate::gpu::{expect, expect_each};
use anyhow::Result;
use device_library::loops::*;
use warpkiln::Launch;

pub const TESTS: &[Named] = &[("gather", gather), ("loop_with_barriers", columns_in_step)];

pub const FAULTS: &[Named] = &[
    // In the part that is unrolled, where a later index is also too large.
    ("gather_of_a_bad_index", |library| {
        gather_fails(library, 40, &[(21, 777), (23, 888)], 100, 777)
    }),
    ("gather_beyond_its_indices", |library| gather_fails(library, 1 << 30, &[], 50, 50)),
    ("gather_of_a_bad_index_first", |library| gather_fails(library, 51, &[(49, 100)], 100, 100)),
    ("one_thread_leaves_a_loop_with_barriers", one_column_overruns),
    ("first_of_several_checks", |library| neighbours_fail(library, 9, 11)),
    ("check_below_zero", |library| neighbours_fail(library, 0, usize::MAX)),
];

fn fold(values: impl Iterator<Item = u32>) -> u32 {
    values.fold(0, |sum, value| sum.rotate_left(1) ^ value)
}

/// Rows of every length from 0 to 63.
fn gather(library: &Library) -> Result<()> {
    let starts: Vec<u32> = (0..=64u32).map(|row| row * row.saturating_sub(1) / 2).collect();
    let places = random(starts[64] as usize, |random| random.u32(..100));
    let values = random(100, |random| random.u32(..));
    let [a, b, c] = [
        library.device.upload(&starts)?,
        library.device.upload(&places)?,
        library.device.upload(&values)?,
    ];
    let sums: Vec<u32> = collect!(library, GatherKernel, 2, 32, (&a, &b, &c));
    let row_of = |row: usize| &places[starts[row] as usize..starts[row + 1] as usize];
    expect_each(sums, |row| fold(row_of(row).iter().map(|&place| values[place as usize])))
}

fn out_of_bounds(length: usize, index: usize) -> String {
    format!("index out of bounds: the len is {length} but the index is {index}")
}

/// One row that ends at `end`, over 50 places and 100 values.
fn gather_fails(
    library: &Library,
    end: u32,
    bad: &[(usize, u32)],
    length: usize,
    index: usize,
) -> Result<()> {
    let mut places = [3; 50];
    bad.iter().for_each(|&(k, place)| places[k] = place);
    let [a, b, c, mut out] = [
        library.device.upload(&[0, end])?,
        library.device.upload(&places)?,
        library.device.upload(&[0; 100])?,
        library.device.upload(&[0])?,
    ];
    let said = panic_of(library, || {
        Ok(run!(library, GatherKernel, Launch::new(1, 1), (&a, &b, &c, &mut out)))
    })?;
    expect(said.message, out_of_bounds(length, index))
}

/// With 11 rows the loop leaves early, and only some threads' indices would have fitted all of them.
fn columns_in_step(library: &Library) -> Result<()> {
    let (columns, values): (Vec<u32>, _) =
        ((0..64).rev().collect(), random(10 * 64 + 20, |random| random.u32(..)));
    let (a, b) = (library.device.upload(&columns)?, library.device.upload(&values)?);
    for rows in [0usize, 7, 10, 11] {
        let sums: Vec<u32> = collect!(library, ColumnsInStepKernel, 1, 64, (&a, &b, rows));
        expect_each(sums, |rank| {
            fold((0..rows.min(10)).map(|row| values[row * 64 + columns[rank ^ 33] as usize]))
        })?;
    }
    Ok(())
}

fn one_column_overruns(library: &Library) -> Result<()> {
    let columns: Vec<u32> = (0..64).map(|rank| if rank == 37 { 200 } else { rank }).collect();
    let [a, b, mut out] = [
        library.device.upload(&columns)?,
        library.device.upload(&[0; 640])?,
        library.device.upload(&[0; 64])?,
    ];
    let said = panic_of(library, || {
        Ok(run!(library, ColumnsInStepKernel, Launch::new(1, 64), (&a, &b, 10usize, &mut out)))
    })?;
    expect((said.message, said.thread), (out_of_bounds(640, 7 * 64 + 200), [37, 0, 0]))
}

fn neighbours_fail(library: &Library, at: usize, index: usize) -> Result<()> {
    let (values, mut out) = (library.device.upload(&[0u32; 10])?, library.device.upload(&[0u32])?);
    let said = panic_of(library, || {
        Ok(run!(library, NeighboursKernel, Launch::new(1, 1), (&values, at, &mut out)))
    })?;
    expect(said.message, out_of_bounds(10, index))
}
