//! The launches that `cust::launch!` cannot make.

use crate::{forward::known_status, status};
use cuda_std::cpu::Shape;
use cust::{
    context::CurrentContext,
    device::DeviceAttribute,
    error::{CudaError, CudaResult},
    function::{BlockSize, Function, FunctionAttribute, GridSize},
    stream::Stream,
    sys::{self, CUfunction_attribute, CUresult},
};
use std::{ffi::c_void, fmt, ptr, sync::LazyLock};
use warpkiln_driver::Driver;

/// Why a kernel cannot be launched so. It prints as a message with its cure, through `unwrap` and `main` too.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    /// A cooperative launch has more blocks than the GPU can run at once.
    #[error(
        "a cooperative launch needs all its {blocks} blocks to run at once, and there is room for {most}\n\
         help: launch that many, as `Launch::covering` does, and let each thread take several elements"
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

    /// The GPU cannot run clusters of this shape.
    #[error(
        "the driver refuses clusters of {0:?}\nhelp: use at most 8 blocks in one, with less shared memory if need be"
    )]
    Cluster([u32; 3]),

    /// Any other refusal.
    #[error(transparent)]
    Driver(#[from] CudaError),
}

impl fmt::Debug for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

pub(crate) fn most_dynamic_shared(function: &Function) -> Result<u32, LaunchError> {
    let mut per_block = 0;
    let attribute = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    let device = CurrentContext::get_device()?.as_raw();
    // SAFETY: the out-pointer is to a local.
    status::check(unsafe { sys::cuDeviceGetAttribute(&mut per_block, attribute, device) })?;
    Ok((per_block - function.get_attribute(FunctionAttribute::SharedMemorySizeBytes)?) as u32)
}

/// Lets launches of `function` have this much dynamic shared memory. Without it a block has 48 KiB in all.
pub fn allow_dynamic_shared(function: &Function, bytes: u32) -> Result<(), LaunchError> {
    let most = most_dynamic_shared(function)?;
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
    let (grid, block) = ([grid.x, grid.y, grid.z], [block.x, block.y, block.z]);
    let shape = Shape { grid, block, cluster: [1; 3], shared_bytes, is_cooperative: true };
    // SAFETY: as the caller promises.
    unsafe { with_shape(function, shape, false, stream, arguments) }
}

/// # Safety
/// As for `cust::launch!`.
#[inline]
pub(crate) unsafe fn with_shape(
    function: &Function,
    shape: Shape,
    states_cluster: bool,
    stream: &Stream,
    arguments: &mut [*mut c_void],
) -> Result<(), LaunchError> {
    let Shape { grid: [x, y, z], block: [i, j, k], shared_bytes, .. } = shape;
    let (raw, stream, arguments) = (function.to_raw(), stream.as_inner(), arguments.as_mut_ptr());
    // SAFETY: the handles are live, and the caller answers for the arguments.
    let status = unsafe {
        if states_cluster {
            in_clusters(raw, shape, stream, arguments)
        } else if shape.is_cooperative {
            sys::cuLaunchCooperativeKernel(raw, x, y, z, i, j, k, shared_bytes, stream, arguments)
        } else {
            sys::cuLaunchKernel(
                raw,
                x,
                y,
                z,
                i,
                j,
                k,
                shared_bytes,
                stream,
                arguments,
                ptr::null_mut(),
            )
        }
    };
    match status {
        CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE => Err(LaunchError::TooManyBlocks {
            blocks: shape.grid.map(u64::from).into_iter().fold(1, u64::saturating_mul),
            most: resident_blocks(function, (i, j, k), shared_bytes)?,
        }),
        CUresult::CUDA_ERROR_UNKNOWN if shape.cluster != [1; 3] => {
            Err(LaunchError::Cluster(shape.cluster))
        }
        other => Ok(status::check(other)?),
    }
}

/// `cuLaunchKernelEx`, which is newer than `cust`.
///
/// # Safety
/// As for `cust::launch!`.
unsafe fn in_clusters(
    function: sys::CUfunction,
    shape: Shape,
    stream: sys::CUstream,
    arguments: *mut *mut c_void,
) -> CUresult {
    /// `CUlaunchAttribute`: an id, padding, and a union of 64 bytes.
    #[repr(C, align(8))]
    struct Attribute([u32; 2], [u32; 3], [u32; 13]);
    /// `CUlaunchConfig`.
    #[repr(C)]
    struct Config([u32; 3], [u32; 3], u32, sys::CUstream, *const Attribute, u32);
    type LaunchEx = unsafe extern "C" fn(
        *const Config,
        sys::CUfunction,
        *mut *mut c_void,
        *mut *mut c_void,
    ) -> u32;
    const COOPERATIVE: u32 = 2;
    const CLUSTER_DIMENSION: u32 = 4;

    static LAUNCH_EX: LazyLock<Option<LaunchEx>> = LazyLock::new(|| {
        let symbol = Driver::get().ok()?.symbol("cuLaunchKernelEx")?;
        // SAFETY: the signature is that of cuda.h.
        Some(unsafe { std::mem::transmute::<*mut c_void, LaunchEx>(symbol.as_ptr()) })
    });
    let attributes = [
        Attribute([CLUSTER_DIMENSION, 0], shape.cluster, [0; _]),
        Attribute([COOPERATIVE, 0], [shape.is_cooperative.into(), 0, 0], [0; _]),
    ];
    let config =
        Config(shape.grid, shape.block, shape.shared_bytes, stream, attributes.as_ptr(), 2);
    let launch = |launch: LaunchEx| {
        // SAFETY: the configuration is whole, and the caller answers for the rest.
        known_status(unsafe { launch(&config, function, arguments, ptr::null_mut()) })
    };
    LAUNCH_EX.map_or(CUresult::CUDA_ERROR_NOT_SUPPORTED, launch)
}
