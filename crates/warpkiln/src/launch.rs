//! The launches that `cust::launch!` cannot make.

use crate::status;
use cust::{
    context::CurrentContext,
    device::DeviceAttribute,
    error::{CudaError, CudaResult},
    function::{BlockSize, Function, FunctionAttribute, GridSize},
    stream::Stream,
    sys::{self, CUfunction_attribute, CUresult},
};
use std::{ffi::c_void, fmt};

/// Why a kernel cannot be launched so. It prints as a message with its cure, through `unwrap` and `main` too.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    /// A cooperative launch has more blocks than the GPU can run at once.
    #[error(
        "a cooperative launch needs all its {blocks} blocks to run at once, and this GPU has room for {most}\n\
         help: launch `warpkiln::resident_blocks` of them, and let each thread take several elements"
    )]
    TooManyBlocks {
        /// The size of the grid.
        blocks: u64,
        /// What [`resident_blocks`] gives.
        most: u32,
    },

    /// More dynamic shared memory than a block can have.
    #[error(
        "the kernel asks for {bytes} bytes of dynamic shared memory, and beside its static shared memory this GPU has {most}\n\
         help: use smaller tiles"
    )]
    TooMuchSharedMemory {
        /// What was asked for.
        bytes: u32,
        /// What the kernel can have.
        most: u32,
    },

    /// Any other refusal.
    #[error(transparent)]
    Driver(#[from] CudaError),
}

impl fmt::Debug for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Lets launches of `function` have this much dynamic shared memory. Without it a block has 48 KiB in all.
pub fn allow_dynamic_shared(function: &Function, bytes: u32) -> Result<(), LaunchError> {
    let mut per_block = 0;
    let attribute = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    let device = CurrentContext::get_device()?.as_raw();
    // SAFETY: the out-pointer is to a local.
    status::check(unsafe { sys::cuDeviceGetAttribute(&mut per_block, attribute, device) })?;
    let most =
        (per_block - function.get_attribute(FunctionAttribute::SharedMemorySizeBytes)?) as u32;
    if bytes > most {
        return Err(LaunchError::TooMuchSharedMemory { bytes, most });
    }
    let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    // SAFETY: the handle is that of a live function.
    Ok(status::check(unsafe {
        sys::cuFuncSetAttribute(function.to_raw(), attribute, bytes as i32)
    })?)
}

/// How many blocks of `function` the current GPU can run at once, and so the largest cooperative grid.
pub fn resident_blocks(
    function: &Function,
    block: impl Into<BlockSize>,
    shared_bytes: u32,
) -> CudaResult<u32> {
    let each =
        function.max_active_blocks_per_multiprocessor(block.into(), shared_bytes as usize)?;
    Ok(each
        * CurrentContext::get_device()?.get_attribute(DeviceAttribute::MultiprocessorCount)? as u32)
}

/// Like `cust::launch!` with a function, but all blocks run at once, as `cuda_std::grid::sync` needs. It is
/// `unsafe` for the same reasons, and gives a [`LaunchError`].
///
/// ```no_run
/// # use warpkiln::cust::prelude::*;
/// # fn relax(module: &Module, stream: &Stream, cells: &DeviceBuffer<f32>) -> Result<(), warpkiln::LaunchError> {
/// let relax = module.get_function("relax")?;
/// let blocks = warpkiln::resident_blocks(&relax, 256, 0)?;
/// // SAFETY: the arguments are the kernel's.
/// unsafe { warpkiln::launch_cooperative!(relax<<<blocks, 256, 0, stream>>>(cells.as_device_ptr(), cells.len())) }
/// # }
/// ```
#[macro_export]
macro_rules! launch_cooperative {
    ($function:ident<<<$grid:expr, $block:expr, $shared:expr, $stream:ident>>>($($argument:expr),* $(,)?)) => {
        $crate::__launch_cooperative(
            &$function, $grid.into(), $block.into(), $shared, &$stream, &mut [$($crate::__argument(&$argument)),*],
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
pub unsafe fn __launch_cooperative(
    function: &Function,
    grid: GridSize,
    block: BlockSize,
    shared_bytes: u32,
    stream: &Stream,
    arguments: &mut [*mut c_void],
) -> Result<(), LaunchError> {
    let (GridSize { x, y, z }, BlockSize { x: i, y: j, z: k }) = (grid, block);
    let (raw, stream) = (function.to_raw(), stream.as_inner());
    // SAFETY: the handles are live, and the caller answers for the arguments.
    match unsafe {
        sys::cuLaunchCooperativeKernel(
            raw,
            x,
            y,
            z,
            i,
            j,
            k,
            shared_bytes,
            stream,
            arguments.as_mut_ptr(),
        )
    } {
        CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE => Err(LaunchError::TooManyBlocks {
            blocks: [x, y, z].map(u64::from).iter().product(),
            most: resident_blocks(function, block, shared_bytes)?,
        }),
        other => Ok(status::check(other)?),
    }
}
