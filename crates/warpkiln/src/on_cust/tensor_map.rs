use crate::{Swizzle, TensorMap, TensorMapError};
use cust::memory::{DeviceCopy, DevicePointer};

// SAFETY: it is plain data that the driver made for the GPU.
unsafe impl DeviceCopy for TensorMap {}

impl TensorMap {
    /// For a tensor with no gaps. `size` and `tile` are in elements, from the innermost dimension outwards,
    /// so a matrix stored row by row is `[columns, rows]`.
    pub fn new<T: DeviceCopy, const RANK: usize>(
        start: DevicePointer<T>,
        size: [usize; RANK],
        tile: [u32; RANK],
        swizzle: Swizzle,
    ) -> Result<Self, TensorMapError> {
        Self::dense::<T, RANK>(start.as_raw(), size, tile, swizzle)
    }

    /// [`Self::new`], with the number of elements that one step along each dimension is. The first is 1.
    pub fn with_strides<T: DeviceCopy, const RANK: usize>(
        start: DevicePointer<T>,
        size: [usize; RANK],
        strides: [usize; RANK],
        tile: [u32; RANK],
        swizzle: Swizzle,
    ) -> Result<Self, TensorMapError> {
        Self::encode::<T, RANK>(start.as_raw(), size, strides, tile, swizzle)
    }
}
