//! The launches that `cust::launch!` cannot make.

use super::Wrapper;
use crate::{LaunchError, driver::launch};
use cust::{
    error::{CudaError, CudaResult},
    function::{BlockSize, Function, GridSize},
    stream::Stream,
};
use std::ffi::c_void;
use warpkiln_abi::kernel::Shape;

impl From<CudaError> for LaunchError {
    fn from(error: CudaError) -> Self {
        Self::Driver(error.into())
    }
}

/// For use while `function` is borrowed.
fn own(function: &Function) -> launch::Function {
    // SAFETY: it borrows its module.
    unsafe { launch::Function::from_raw(function.handle()) }
}

/// Lets launches of `function` have this much dynamic shared memory. Without it a block has 48 KiB in all.
pub fn allow_dynamic_shared(function: &Function, bytes: u32) -> Result<(), LaunchError> {
    own(function).allow_dynamic_shared(bytes)
}

/// How many blocks of `function` the current GPU can run at once, and so the largest cooperative grid.
pub fn resident_blocks(
    function: &Function,
    block: impl Into<BlockSize>,
    shared_bytes: u32,
) -> CudaResult<u32> {
    let BlockSize { x, y, z } = block.into();
    Ok(own(function).resident_blocks([x, y, z], shared_bytes)?)
}

/// Like `cust::launch!` with a function, but all blocks run at once, as `cuda_std::grid::sync` needs. It is
/// `unsafe` for the same reasons, and gives a [`LaunchError`].
///
/// ```no_run
/// # use warpkiln::cust::prelude::*;
/// # fn relax(module: &Module, stream: &Stream, cells: &DeviceBuffer<f32>) -> Result<(), warpkiln::LaunchError> {
/// let relax = module.get_function("relax")?;
/// let blocks = warpkiln::raw::resident_blocks(&relax, 256, 0)?;
/// // SAFETY: the arguments are the kernel's.
/// unsafe { warpkiln::raw::launch_cooperative!(relax<<<blocks, 256, 0, stream>>>(cells.as_device_ptr(), cells.len())) }
/// # }
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __launch_cooperative {
    ($function:ident<<<$grid:expr, $block:expr, $shared:expr, $stream:ident>>>($($argument:expr),* $(,)?)) => {
        $crate::raw::__launch_all_at_once(
            &$function, $grid.into(), $block.into(), $shared, &$stream, &mut [$($crate::raw::__argument(&$argument)),*],
        )
    };
}

#[doc(hidden)]
pub fn __argument(value: &impl cust::memory::DeviceCopy) -> *mut c_void {
    std::ptr::from_ref(value).cast_mut().cast()
}

/// # Safety
/// As for `cust::launch!`.
#[doc(hidden)]
pub unsafe fn __launch_all_at_once(
    function: &Function,
    grid: GridSize,
    block: BlockSize,
    shared_bytes: u32,
    stream: &Stream,
    arguments: &mut [*mut c_void],
) -> Result<(), LaunchError> {
    let (grid, block) = ([grid.x, grid.y, grid.z], [block.x, block.y, block.z]);
    let shape = Shape { grid, block, cluster: [1; 3], shared_bytes, is_cooperative: true };
    // SAFETY: as the caller promises.
    unsafe { own(function).launch(shape, false, stream.handle(), arguments) }
}
