//! The descriptor that `cuda_std::tma` copies through.

use crate::calls::{DriverError, call_driver};
use std::fmt;

/// A tensor in device memory, and the shape of its tiles. Pass it by value for a kernel's
/// `GridConstant<TensorMap>`. It does not keep the memory alive.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
pub struct TensorMap([u64; 16]);

/// How the 16-byte pieces of a tile's rows are permuted in shared memory, to spread them over the banks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swizzle {
    /// The rows lie one after another, as they are.
    None,
    /// For rows of up to 32 bytes.
    Bytes32,
    /// For rows of up to 64 bytes.
    Bytes64,
    /// For rows of up to 128 bytes.
    Bytes128,
}

/// Why there is no such map. It prints as a message, through `unwrap` and `main` too.
#[derive(thiserror::Error)]
#[error("cannot make the tensor map: {0}")]
pub struct TensorMapError(String);

impl fmt::Debug for TensorMapError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl TensorMap {
    pub(crate) fn dense<T, const RANK: usize>(
        address: u64,
        size: [usize; RANK],
        tile: [u32; RANK],
        swizzle: Swizzle,
    ) -> Result<Self, TensorMapError> {
        let strides = std::array::from_fn(|axis| {
            size[..axis].iter().fold(1, |stride: usize, &size| stride.saturating_mul(size))
        });
        Self::encode::<T, RANK>(address, size, strides, tile, swizzle)
    }

    pub(crate) fn encode<T, const RANK: usize>(
        address: u64,
        size: [usize; RANK],
        strides: [usize; RANK],
        tile: [u32; RANK],
        swizzle: Swizzle,
    ) -> Result<Self, TensorMapError> {
        const { assert!(matches!(RANK, 1..=5), "a tensor has from 1 to 5 dimensions") };
        // A copy only moves bytes, so an unsigned integer of the same size stands for any type.
        let data_type = const {
            match size_of::<T>() {
                1 => 0,
                2 => 1,
                4 => 2,
                8 => 4,
                _ => panic!("a tensor's elements are of 1, 2, 4 or 8 bytes"),
            }
        };
        let size = size.map(|size| size as u64);
        let strides = strides.map(|stride| stride.saturating_mul(size_of::<T>()) as u64);
        check(address, size_of::<T>() as u64, &size, &strides, &tile, swizzle)
            .map_err(TensorMapError)?;

        let (mut map, steps) = (Self([0; 16]), [1; RANK]);
        // SAFETY: the signature is that of cuda.h. Each array has an entry for each dimension, but for the
        // strides, of which the driver wants none for the innermost.
        let outcome = unsafe {
            call_driver!(cuTensorMapEncodeTiled(
                &mut map => *mut Self, data_type => u32, RANK as u32 => u32, address => u64,
                size.as_ptr() => *const u64, strides[1..].as_ptr() => *const u64, tile.as_ptr() => *const u32,
                steps.as_ptr() => *const u32, 0 => u32, swizzle as u32 => u32, 0 => u32, 0 => u32
            ))
        };
        outcome.map(|()| map).map_err(|error| {
            TensorMapError(match error {
                DriverError::NO_DEVICE => error.to_string(),
                _ => format!(
                    "the driver refuses it: {error}\nhelp: it needs CUDA 12.0, a current context on a GPU of sm_90 or later, and a tile that fits in shared memory"
                ),
            })
        })
    }
}

/// The driver has the same rules, but does not say which was broken. `strides` are in bytes.
fn check(
    address: u64,
    element: u64,
    size: &[u64],
    strides: &[u64],
    tile: &[u32],
    swizzle: Swizzle,
) -> Result<(), String> {
    let row = u64::from(tile[0]) * element;
    Err(if address == 0 || !address.is_multiple_of(16) {
        format!(
            "the tensor starts at {address:#x}\nhelp: start it at a multiple of 16 bytes in device memory"
        )
    } else if !size.iter().all(|size| (1..=1 << 31).contains(size)) {
        format!("the tensor's size is {size:?}\nhelp: keep each dimension from 1 to 2³¹")
    } else if strides[0] != element {
        "the innermost stride is not 1\nhelp: put first the dimension whose elements are neighbours"
            .into()
    } else if let Some(stride) =
        strides[1..].iter().find(|&&stride| stride % 16 != 0 || stride >= 1 << 40)
    {
        format!(
            "a stride is {stride} bytes\nhelp: pad it to a multiple of 16, below 2⁴⁰, and use `with_strides`"
        )
    } else if !tile.iter().all(|size| (1..=256).contains(size)) {
        format!("the tile is {tile:?}\nhelp: keep each dimension from 1 to 256")
    } else if !row.is_multiple_of(16) {
        format!("a tile's row is {row} bytes\nhelp: make it a multiple of 16")
    } else if swizzle != Swizzle::None && row > 16 << swizzle as u32 {
        format!(
            "a tile's row is {row} bytes, too long for `Swizzle::{swizzle:?}`\nhelp: shorten it, or use a wider swizzle"
        )
    } else {
        return Ok(());
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_broken_rule_is_named() {
        let refusals = [
            (TensorMap::dense::<f32, _>(4, [64, 64], [16, 16], Swizzle::None), "starts at 0x4"),
            (TensorMap::dense::<f32, _>(256, [64, 0], [16, 16], Swizzle::None), "size is [64, 0]"),
            (
                TensorMap::dense::<f32, _>(256, [64, (1 << 31) + 1], [16, 16], Swizzle::None),
                "to 2³¹",
            ),
            (
                TensorMap::dense::<f32, _>(256, [63, 64], [16, 16], Swizzle::None),
                "stride is 252 bytes",
            ),
            (
                TensorMap::dense::<f32, _>(256, [64, 64], [16, 257], Swizzle::None),
                "tile is [16, 257]",
            ),
            (TensorMap::dense::<f32, _>(256, [64, 64], [3, 16], Swizzle::None), "row is 12 bytes"),
            (TensorMap::dense::<f32, _>(256, [64, 64], [32, 16], Swizzle::Bytes64), "too long for"),
            (TensorMap::encode::<f32, _>(256, [64], [2], [16], Swizzle::None), "stride is not 1"),
        ];
        for (outcome, expected) in refusals {
            let said = outcome.err().expect(expected).to_string();
            assert!(said.contains(expected), "{said}");
        }
    }
}
