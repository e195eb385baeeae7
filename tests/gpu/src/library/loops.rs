use super::{collect, random, speech::panic_of};
use crate::{
    gpu::{Gpu, NamedCheck, expect, expect_each, run, upload},
    tests::Kind,
};
use anyhow::Result;

pub const TESTS: &[NamedCheck] = &[("gather", gather), ("loop_with_barriers", columns_in_step)];

pub fn faults() -> Vec<(String, Kind)> {
    let tests: [NamedCheck; 6] = [
        // In the part that is unrolled, where a later index is also too large.
        ("gather_of_a_bad_index", |gpu| gather_fails(gpu, 40, &[(21, 777), (23, 888)], 100, 777)),
        ("gather_beyond_its_indices", |gpu| gather_fails(gpu, 1 << 30, &[], 50, 50)),
        ("gather_of_a_bad_index_first", |gpu| gather_fails(gpu, 51, &[(49, 100)], 100, 100)),
        ("one_thread_leaves_a_loop_with_barriers", one_column_overruns),
        ("first_of_several_checks", |gpu| neighbours_fail(gpu, 9, 11)),
        ("check_below_zero", |gpu| neighbours_fail(gpu, 0, usize::MAX)),
    ];
    tests.into_iter().map(|(name, check)| (name.into(), Kind::Fault(Box::new(check)))).collect()
}

fn fold(values: impl Iterator<Item = u32>) -> u32 {
    values.fold(0, |sum, value| sum.rotate_left(1) ^ value)
}

/// Rows of every length from 0 to 63.
fn gather(gpu: &Gpu) -> Result<()> {
    let starts: Vec<u32> = (0..=64u32).map(|row| row * row.saturating_sub(1) / 2).collect();
    let places = random(starts[64] as usize, |random| random.u32(..100));
    let values = random(100, |random| random.u32(..));
    let [a, b, c] = [upload(&starts)?, upload(&places)?, upload(&values)?];
    let sums: Vec<u32> = collect!(
        gpu,
        "gather",
        2,
        32,
        (a.as_device_ptr(), a.len(), b.as_device_ptr(), b.len(), c.as_device_ptr(), c.len())
    );
    let row_of = |row: usize| &places[starts[row] as usize..starts[row + 1] as usize];
    expect_each(sums, |row| fold(row_of(row).iter().map(|&place| values[place as usize])))
}

fn out_of_bounds(length: usize, index: usize) -> String {
    format!("index out of bounds: the len is {length} but the index is {index}")
}

/// One row that ends at `end`, over 50 places and 100 values.
fn gather_fails(
    gpu: &Gpu,
    end: u32,
    bad: &[(usize, u32)],
    length: usize,
    index: usize,
) -> Result<()> {
    let mut places = [3; 50];
    bad.iter().for_each(|&(k, place)| places[k] = place);
    let [a, b, c, out] = [upload(&[0, end])?, upload(&places)?, upload(&[0; 100])?, upload(&[0])?];
    let said = panic_of(|| {
        Ok(run!(
            gpu,
            "gather",
            1,
            1,
            (
                a.as_device_ptr(),
                a.len(),
                b.as_device_ptr(),
                b.len(),
                c.as_device_ptr(),
                c.len(),
                out.as_device_ptr(),
                out.len()
            )
        ))
    })?;
    expect(said.message, out_of_bounds(length, index))
}

/// With 11 rows the loop leaves early, and only some threads' indices would have fitted all of them.
fn columns_in_step(gpu: &Gpu) -> Result<()> {
    let (columns, values): (Vec<u32>, _) =
        ((0..64).rev().collect(), random(10 * 64 + 20, |random| random.u32(..)));
    let (a, b) = (upload(&columns)?, upload(&values)?);
    for rows in [0usize, 7, 10, 11] {
        let sums: Vec<u32> = collect!(
            gpu,
            "columns_in_step",
            1,
            64,
            (a.as_device_ptr(), a.len(), b.as_device_ptr(), b.len(), rows)
        );
        expect_each(sums, |rank| {
            fold((0..rows.min(10)).map(|row| values[row * 64 + columns[rank ^ 33] as usize]))
        })?;
    }
    Ok(())
}

fn one_column_overruns(gpu: &Gpu) -> Result<()> {
    let columns: Vec<u32> = (0..64).map(|rank| if rank == 37 { 200 } else { rank }).collect();
    let [a, b, out] = [upload(&columns)?, upload(&[0; 640])?, upload(&[0; 64])?];
    let said = panic_of(|| {
        Ok(run!(
            gpu,
            "columns_in_step",
            1,
            64,
            (
                a.as_device_ptr(),
                a.len(),
                b.as_device_ptr(),
                b.len(),
                10usize,
                out.as_device_ptr(),
                out.len()
            )
        ))
    })?;
    expect((said.message, said.thread), (out_of_bounds(640, 7 * 64 + 200), [37, 0, 0]))
}

fn neighbours_fail(gpu: &Gpu, at: usize, index: usize) -> Result<()> {
    let (values, out) = (upload(&[0u32; 10])?, upload(&[0u32])?);
    let said = panic_of(|| {
        Ok(run!(
            gpu,
            "neighbours",
            1,
            1,
            (values.as_device_ptr(), values.len(), at, out.as_device_ptr(), out.len())
        ))
    })?;
    expect(said.message, out_of_bounds(10, index))
}
