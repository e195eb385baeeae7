//! The kernels of `tests/device/legacy`.

use crate::gpu::{NamedCheck, download, expect, expect_each, run, upload};

pub const TESTS: &[NamedCheck] = &[
    ("nalgebra_with_vek_indices", |gpu| {
        // nalgebra stores columns.
        let (matrix, product) = (upload(&[1u8, 4, 7, 2, 5, 8, 3, 6, 9])?, upload(&[0u8; 9])?);
        run!(
            gpu,
            "multiply",
            1,
            (3, 3),
            (matrix.as_device_ptr(), matrix.as_device_ptr(), product.as_device_ptr())
        )?;
        expect(download(&product)?, vec![30, 66, 102, 36, 81, 126, 42, 96, 150])
    }),
    ("shared_array", |gpu| {
        let values = upload(&Vec::from_iter(0..64u32))?;
        run!(gpu, "reverse", 1, 64, (values.as_device_ptr()))?;
        expect_each(download(&values)?, |i| 63 - i as u32)
    }),
];
