//! The launches that `cust::launch!` cannot make.

use crate::{
    calls::{DriverError, call_driver, status},
    exports,
};
use cust::{
    context::CurrentContext,
    device::DeviceAttribute,
    error::{CudaError, CudaResult},
    function::{BlockSize, Function, FunctionAttribute, GridSize},
    stream::Stream,
    sys::{self, CUfunction_attribute, CUresult},
};
use std::{ffi::c_void, fmt, ptr};
use warpkiln_abi::kernel::Shape;

/// Why a kernel cannot be launched so. It prints as a message with a way to fix it, through `unwrap` and `main` too.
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
        /// What [`resident_blocks`](crate::raw::resident_blocks) gives.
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
        "the driver refuses clusters of {0:?}\nhelp: use fewer blocks in one, or less shared memory; every GPU with clusters takes 8"
    )]
    Cluster([u32; 3]),

    /// Any other refusal.
    #[error(transparent)]
    Driver(#[from] DriverError),
}

impl From<CudaError> for LaunchError {
    fn from(error: CudaError) -> Self {
        Self::Driver(error.into())
    }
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
    match status::check(status) {
        Err(error) if error.code() == CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE as u32 => {
            Err(LaunchError::TooManyBlocks {
                blocks: shape.grid.map(u64::from).into_iter().fold(1, u64::saturating_mul),
                most: resident_blocks_of(function, shape)?,
            })
        }
        other => other.map_err(|error| blame_cluster(error, shape)),
    }
}

fn blame_cluster(error: DriverError, shape: Shape) -> LaunchError {
    const INVALID_CLUSTER_SIZE: u32 = 912;
    if error.code() == INVALID_CLUSTER_SIZE {
        LaunchError::Cluster(shape.cluster)
    } else {
        error.into()
    }
}

/// Lets launches of `function` have clusters of more than 8 blocks, on the GPUs that can.
pub(crate) fn allow_large_clusters(function: &Function) -> Result<(), DriverError> {
    const NON_PORTABLE_CLUSTER_SIZE_ALLOWED: u32 = 14;
    // SAFETY: the signature is that of cuda.h, and the handle is that of a live function.
    status::check(exports::finish("cuFuncSetAttribute", unsafe {
        call_driver!(cuFuncSetAttribute(function.to_raw() => sys::CUfunction, NON_PORTABLE_CLUSTER_SIZE_ALLOWED => u32, 1 => i32))
    }))
}

/// [`resident_blocks`] for a launch of this shape, whatever its grid. A cluster must fit in one part of the GPU, so
/// fewer blocks run at once in clusters.
pub(crate) fn resident_blocks_of(function: &Function, shape: Shape) -> Result<u32, LaunchError> {
    let Shape { block: [x, y, z], cluster, shared_bytes, .. } = shape;
    if cluster == [1; 3] {
        return Ok(resident_blocks(function, (x, y, z), shared_bytes)?);
    }
    let (one_cluster, mut clusters) = (Shape { grid: cluster, is_cooperative: false, ..shape }, 0);
    // SAFETY: the signature is that of cuda.h, the configuration is whole, and the function is live.
    let outcome = with_config(one_cluster, ptr::null_mut(), |config| unsafe {
        call_driver!(cuOccupancyMaxActiveClusters(&mut clusters => *mut u32, function.to_raw() => sys::CUfunction, config => &Config))
    });
    status::check(exports::finish("cuOccupancyMaxActiveClusters", outcome))
        .map_err(|error| blame_cluster(error, shape))?;
    Ok(clusters * cluster.iter().product::<u32>())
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
    type Arguments = *mut *mut c_void;
    // SAFETY: the signature is that of cuda.h, the configuration is whole, and the caller answers for the rest.
    let outcome = with_config(shape, stream, |config| unsafe {
        call_driver!(cuLaunchKernelEx(config => &Config, function => sys::CUfunction, arguments => Arguments, ptr::null_mut() => Arguments))
    });
    exports::finish("cuLaunchKernelEx", outcome)
}

/// `CUlaunchAttribute`: an id, padding, and a union of 64 bytes.
#[repr(C, align(8))]
struct Attribute([u32; 2], [u32; 3], [u32; 13]);

/// `CUlaunchConfig`.
#[repr(C)]
struct Config([u32; 3], [u32; 3], u32, sys::CUstream, *const Attribute, u32);

fn with_config<T>(shape: Shape, stream: sys::CUstream, call: impl FnOnce(&Config) -> T) -> T {
    const COOPERATIVE: u32 = 2;
    const CLUSTER_DIMENSION: u32 = 4;
    let attributes = [
        Attribute([CLUSTER_DIMENSION, 0], shape.cluster, [0; _]),
        Attribute([COOPERATIVE, 0], [shape.is_cooperative.into(), 0, 0], [0; _]),
    ];
    call(&Config(shape.grid, shape.block, shape.shared_bytes, stream, attributes.as_ptr(), 2))
}
