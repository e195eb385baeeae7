use super::{Library, Named, collect, random, run};
use crate::gpu::{expect, expect_each};
use anyhow::{Result, ensure};
use cuda_std::wide::Wide;
use device_library::memory::*;
use warpkiln::{Launch, LaunchError, allow_dynamic_shared};

pub const TESTS: &[Named] = &[
    ("shared_for_each_instance", |library| {
        expect(
            collect!(library, SharedInstancesKernel, 1, 1, (10u32)),
            vec![[10u32, 11, 12, 13, 14, 15]],
        )
    }),
    ("dynamic_shared", dynamic_shared),
    ("two_shared_arrays", two_shared_arrays),
    ("constant_set_by_host", constant),
    ("grid_constant", |library| {
        let table: [u16; 500] = std::array::from_fn(|i| (i * i) as u16 / 2);
        expect_each(collect!(library, ReadGridConstantKernel, 5, 100, (9u8, table, 2u8)), |i| {
            table[i] + 7
        })
    }),
    ("address_spaces", |library| {
        library.needs_gpu("only a GPU has address spaces")?;
        let global = library.device.upload(&[0u32])?;
        let rows: Vec<[[bool; 5]; 4]> =
            collect!(library, unsafe AddressSpacesKernel, 1, 1, shared 4, (&global));
        expect_each(rows[0].into(), |space| [space == 0, space == 1, space == 2, space == 3, true])
    }),
    ("local_static", |library| {
        expect_each(collect!(library, LocalStaticKernel, 2, 64, ()), |i| 107 + 3 * i as u32)
    }),
    ("malloc_and_free", |library| {
        expect_each(collect!(library, unsafe RawHeapKernel, 2, 64, ()), |i| i as u32)
    }),
    ("wide_accesses", wide),
    ("philox_published_vectors", philox),
    ("philox_draws", draws),
];

fn dynamic_shared(library: &Library) -> Result<()> {
    let (function, _) = library.raw("dynamic_shared")?;
    let refusal = allow_dynamic_shared(&function, 1 << 20);
    ensure!(
        matches!(refusal, Err(LaunchError::TooMuchSharedMemory { .. })),
        "a mebibyte gave {refusal:?}"
    );
    for bytes in [1003u32, 60_000] {
        expect_each(collect!(library, DynamicSharedKernel, 2, 99, shared bytes, ()), |i| {
            let (other, bytes) = (98 - i as u64 % 99, u64::from(bytes));
            [other + 9, other << 33, (bytes - 104) / 8, bytes, 1]
        })?;
    }
    Ok(())
}

fn two_shared_arrays(library: &Library) -> Result<()> {
    let mut states = random(128, |random| random.u32(..));
    let inputs = library.device.upload(&states)?;
    let (mut left, mut right) = ([0; 128], [0; 128]);
    for round in 0..ROUNDS {
        for (rank, &state) in states.iter().enumerate() {
            match (state % 3, state & 8) {
                (0, _) => left[rank] = state,
                (1, _) => right[rank] = !state,
                (_, 0) => left[rank] = state / 2,
                _ => right[rank] = state / 2,
            }
        }
        for (state, other) in states.iter_mut().zip(round..) {
            *state = state.wrapping_mul(0x9E37_79B1).rotate_left(7)
                ^ left[other % 128]
                ^ right[other % 128] >> 1;
        }
    }
    expect(collect!(library, TwoSharedArraysKernel, 1, 128, (&inputs)), states)
}

fn constant(library: &Library) -> Result<()> {
    expect(collect!(library, ReadConstantKernel, 1, 4, ()), vec![1001u32, 1002, 1003, 1004])?;
    library.module.set_constant(&WEIGHTS, [5, 6, 7, 8])?;
    expect(collect!(library, ReadConstantKernel, 1, 4, ()), vec![5005u32, 5006, 5007, 5008])
}

fn wide(library: &Library) -> Result<()> {
    let values = random(1001, |random| random.u16(..));
    let (on_device, mut out) =
        (library.device.upload(&values)?, library.device.upload(&[Wide::new([0; 8]); 125])?);
    run!(library, WideCopyKernel, Launch::new(1, 50), (&on_device, 3, &mut out))?;
    expect_each(out.download()?.iter().map(Wide::load).collect(), |i| match i {
        124 => [5, 1, 0, 0, 0, 0, 0, 0],
        _ => std::array::from_fn(|j| !values[8 + 8 * i + j]),
    })
}

/// The known answers of Philox4x32-10, from D. E. Shaw Research's Random123.
fn philox(library: &Library) -> Result<()> {
    let pi = ([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0]);
    let inputs =
        library.device.upload(&[([0u32; 4], [0u32; 2]), ([u32::MAX; 4], [u32::MAX; 2]), pi])?;
    let expected = vec![
        [0x6627e8d5u32, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ];
    expect(collect!(library, PhiloxBlocksKernel, 1, 3, (&inputs)), expected)
}

fn draws(library: &Library) -> Result<()> {
    let rows: Vec<[f64; 6]> = collect!(library, DrawsKernel, 400, 256, (42u64));
    let errors = [0.0, 0.0, 1e-12, 1e-12, 1e-5, 1e-12];
    for (stream, row) in rows.iter().enumerate() {
        let on_host = draw(42, stream);
        ensure!(
            (0..6).all(|i| (row[i] - on_host[i]).abs() <= errors[i]),
            "found {row:?}, expected {on_host:?}"
        );
    }
    // The share of draws below some points, against the distributions' own. Its deviation is under 0.0016.
    let uniform = [(0.0, 0.0), (0.1, 0.1), (0.5, 0.5), (0.93, 0.93), (1.0, 1.0)];
    let normal = [(-2.0, 0.02275), (-1.0, 0.15866), (0.0, 0.5), (0.5, 0.69146), (1.5, 0.93319)];
    for column in 0..6 {
        for (point, expected) in if column < 2 { uniform } else { normal } {
            let share =
                rows.iter().filter(|row| row[column] < point).count() as f64 / rows.len() as f64;
            ensure!((share - expected).abs() < 0.006, "{share} of draw {column} is below {point}");
        }
    }
    Ok(())
}
