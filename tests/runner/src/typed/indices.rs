//! An input that is just long enough passes the launch's test, and one that is an element short still panics.

use super::{Check, Defaults, fails_saying};
use crate::gpu::{expect, expect_each};
use device_defaults::indices::*;
use warpkiln::{Device, Launch};

pub const TESTS: &[(&str, Check)] = &[
    ("indices_up_to_the_end", |device, _| {
        expect_each(last_of_three(device, 3000)?, |i| 3 * i as u32 + 2)?;
        expect_each(diagonal_neighbours(device, 30 * 20)?, |i| {
            let (x, y) = (i as u32 % 30, i as u32 / 30);
            (y + 19) % 20 * 30 + (x + 29) % 30 + 1000 * ((y + 1).min(19) * 30 + (x + 1).min(29))
        })
    }),
    ("indices_divided_by_every_word", |device, _| {
        let (module, mut wrong) = (device.load::<Defaults>()?, device.zeroed(1)?);
        let blocks = if device.is_cpu() { 4 } else { 1 << 23 };
        for first in [1, 1 << 31] {
            module.with(Launch::new(blocks, 256)).divide_at_the_top(first, &mut wrong)?;
        }
        expect(wrong.download()?[0], 0)
    }),
];

pub const PANICS: &[(&str, Check)] = &[
    ("indices_past_a_line", |device, _| {
        fails_saying(last_of_three(device, 2999), &["the len is 2999 but the index is 2999"])
    }),
    ("indices_past_a_picture", |device, _| {
        fails_saying(diagonal_neighbours(device, 599), &["the len is 599 but the index is 599"])
    }),
];

fn last_of_three(device: &Device, length: u32) -> warpkiln::Result<Vec<u32>> {
    let (input, mut out) = (device.upload(&Vec::from_iter(0..length))?, device.zeroed(1000)?);
    device.load::<Defaults>()?.last_of_three(&input, &mut out)?;
    out.download()
}

fn diagonal_neighbours(device: &Device, length: u32) -> warpkiln::Result<Vec<u32>> {
    let (input, mut out) = (device.upload(&Vec::from_iter(0..length))?, device.zeroed(30 * 20)?);
    device.load::<Defaults>()?.diagonal_neighbours(&input, out.rows(30))?;
    out.download()
}
