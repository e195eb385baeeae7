use crate::gpu::{Gpu, NamedCheck, Plain, download, expect, run, upload};
use anyhow::Result;
use differential_language::params::{Align16, Align32, Align64, Command, Mixed};
use std::num::NonZeroU32;

pub const TESTS: &[NamedCheck] = &[
    ("params_by_value", by_value),
    ("params_by_reference", by_reference),
    ("params_enums", enums),
];

fn by_value(gpu: &Gpu) -> Result<()> {
    let sent: Mixed = (
        200,
        true,
        u128::MAX / 7,
        [1, 2, 65_000],
        Align16(3, 4),
        -5,
        Align32(6, 7),
        8.5,
        Align64(9, 10),
        (11, 12 << 20),
        -13.25,
        -14,
    );
    let blank =
        (0, false, 0, [0; 3], Align16(0, 0), 0, Align32(0, 0), 0.0, Align64(0, 0), (0, 0), 0.0, 0);
    let out = upload::<Mixed>(&[blank])?;
    let (a, b, c, d, e, f, g, h, i, j, k, l) = sent;
    run!(
        gpu,
        "echo_mixed",
        1,
        1,
        (a, b, c, d, Plain(e), f, Plain(g), h, Plain(i), j, k, l, out.as_device_ptr())
    )?;
    expect(download(&out)?[0], sent)
}

fn by_reference(gpu: &Gpu) -> Result<()> {
    let (numbers, text, out) =
        (upload(&[100u32, 20, 3])?, upload("héé".as_bytes())?, upload(&[0u32; 4])?);
    let pair = [numbers.as_device_ptr().as_raw(), numbers.as_device_ptr().as_raw() + 8];
    run!(
        gpu,
        "echo_references",
        1,
        1,
        (
            numbers.as_device_ptr(),
            numbers.len(),
            text.as_device_ptr(),
            text.len(),
            pair,
            out.as_device_ptr(),
            out.len()
        )
    )?;
    expect(download(&out)?, vec![123, 3, 97, 4])
}

fn enums(gpu: &Gpu) -> Result<()> {
    let moving = Command::Move { x: -3, y: 0.5 };
    let (stored, out) = (upload(&[moving, Command::Stop, moving])?, upload(&[0f64; 3])?);
    for (maybe, command, expected) in
        [(NonZeroU32::new(9), moving, [9.0, -2.5, -6.0]), (None, Command::Stop, [-1.0, -1.0, -6.0])]
    {
        run!(
            gpu,
            "echo_enums",
            1,
            1,
            (
                Plain(maybe),
                Plain(command),
                stored.as_device_ptr(),
                stored.len(),
                out.as_device_ptr()
            )
        )?;
        expect(download(&out)?, expected.into())?;
    }
    Ok(())
}
