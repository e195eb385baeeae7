//! Launches of every kind, and the questions about a function that come before one.

use crate::{
    calls::{DriverError, Handle},
    runtime::{
        attributes::{
            Attribute::{MostSharedBytesPerBlock, Multiprocessors},
            current_device,
        },
        call,
    },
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
        /// How many can run at once.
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

impl fmt::Debug for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A kernel of a module that is loaded. Its context is current whenever it is used.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Function(Handle);

impl Function {
    /// # Safety
    /// The handle is a function's, and the result is not used once its module is unloaded.
    pub unsafe fn from_raw(handle: Handle) -> Self {
        Self(handle)
    }

    pub fn most_dynamic_shared(self) -> Result<u32, DriverError> {
        const SHARED_SIZE_BYTES: u32 = 1;
        let (per_block, mut own) = (MostSharedBytesPerBlock.of(current_device()?)?, 0);
        // SAFETY: the signature is that of cuda.h, and the out-pointer is to a local.
        unsafe {
            call!(cuFuncGetAttribute(&mut own => *mut u32, SHARED_SIZE_BYTES => u32, self => Self))
        }?;
        Ok(per_block - own)
    }

    pub fn allow_dynamic_shared(self, bytes: u32) -> Result<(), LaunchError> {
        const MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;
        let most = self.most_dynamic_shared()?;
        if bytes > most {
            return Err(LaunchError::TooMuchSharedMemory { bytes, most });
        }
        Ok(self.set(MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes)?)
    }

    /// Lets its launches have clusters of more than 8 blocks, on the GPUs that can.
    pub fn allow_large_clusters(self) -> Result<(), DriverError> {
        const NON_PORTABLE_CLUSTER_SIZE_ALLOWED: u32 = 14;
        self.set(NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1)
    }

    fn set(self, attribute: u32, value: u32) -> Result<(), DriverError> {
        // SAFETY: the signature is that of cuda.h.
        unsafe { call!(cuFuncSetAttribute(self => Self, attribute => u32, value => u32)) }
    }

    /// The block size, up to `most`, with the highest occupancy.
    pub fn best_block(self, shared_bytes: u32, most: u32) -> Result<u32, DriverError> {
        let (mut grid, mut block) = (0, 0);
        // SAFETY: the signature is that of cuda.h, the out-pointers are to locals, and the callback may be null.
        unsafe {
            call!(cuOccupancyMaxPotentialBlockSize(
                &mut grid => *mut u32, &mut block => *mut u32, self => Self, ptr::null() => *const c_void,
                shared_bytes as usize => usize, most => u32
            ))
        }
        .map(|()| block)
    }

    /// How many blocks the GPU can run at once, and so the largest cooperative grid.
    pub fn resident_blocks(self, block: [u32; 3], shared_bytes: u32) -> Result<u32, DriverError> {
        let (threads, mut each) = (block.into_iter().fold(1, u32::saturating_mul), 0);
        // SAFETY: the signature is that of cuda.h, and the out-pointer is to a local.
        unsafe {
            call!(cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut each => *mut u32, self => Self, threads => u32, shared_bytes as usize => usize
            ))
        }?;
        Ok(each * Multiprocessors.of(current_device()?)?)
    }

    /// The same for a launch of this shape, whatever its grid. A cluster must fit in one part of the GPU, so fewer
    /// blocks run at once in clusters.
    pub fn resident_blocks_of(self, shape: Shape) -> Result<u32, LaunchError> {
        let Shape { block, cluster, shared_bytes, .. } = shape;
        if cluster == [1; 3] {
            return Ok(self.resident_blocks(block, shared_bytes)?);
        }
        let (one_cluster, mut clusters) =
            (Shape { grid: cluster, is_cooperative: false, ..shape }, 0);
        // SAFETY: the signature is that of cuda.h, and the configuration is whole.
        let outcome = with_config(one_cluster, Handle::NULL, |config| unsafe {
            call!(cuOccupancyMaxActiveClusters(&mut clusters => *mut u32, self => Self, config => &Config))
        });
        outcome.map_err(|error| blame_cluster(error, shape))?;
        Ok(clusters * cluster.iter().product::<u32>())
    }

    /// `states_cluster` is whether the launch, and not the kernel, chose the cluster.
    ///
    /// # Safety
    /// The stream is live, and `arguments` point to the kernel's parameters, which meet its conditions.
    #[inline]
    pub unsafe fn launch(
        self,
        shape: Shape,
        states_cluster: bool,
        stream: Handle,
        arguments: &mut [*mut c_void],
    ) -> Result<(), LaunchError> {
        type Arguments = *mut *mut c_void;
        let (Shape { grid: [x, y, z], block: [i, j, k], shared_bytes, .. }, arguments) =
            (shape, arguments.as_mut_ptr());
        // SAFETY: the signatures are those of cuda.h, and the caller answers for the arguments.
        let outcome = unsafe {
            if states_cluster {
                with_config(
                    shape,
                    stream,
                    |config| call!(cuLaunchKernelEx(config => &Config, self => Self, arguments => Arguments, ptr::null_mut() => Arguments)),
                )
            } else if shape.is_cooperative {
                call!(cuLaunchCooperativeKernel(
                    self => Self, x => u32, y => u32, z => u32, i => u32, j => u32, k => u32, shared_bytes => u32,
                    stream => Handle, arguments => Arguments
                ))
            } else {
                call!(cuLaunchKernel(
                    self => Self, x => u32, y => u32, z => u32, i => u32, j => u32, k => u32, shared_bytes => u32,
                    stream => Handle, arguments => Arguments, ptr::null_mut() => Arguments
                ))
            }
        };
        match outcome {
            Err(DriverError::COOPERATIVE_LAUNCH_TOO_LARGE) => Err(LaunchError::TooManyBlocks {
                blocks: shape.grid.map(u64::from).into_iter().fold(1, u64::saturating_mul),
                most: self.resident_blocks_of(shape)?,
            }),
            other => other.map_err(|error| blame_cluster(error, shape)),
        }
    }
}

fn blame_cluster(error: DriverError, shape: Shape) -> LaunchError {
    match error {
        DriverError::INVALID_CLUSTER_SIZE => LaunchError::Cluster(shape.cluster),
        other => other.into(),
    }
}

/// `CUlaunchAttribute`: an id, padding, and a union of 64 bytes.
#[repr(C, align(8))]
struct Attribute([u32; 2], [u32; 3], [u32; 13]);

/// `CUlaunchConfig`.
#[repr(C)]
struct Config([u32; 3], [u32; 3], u32, Handle, *const Attribute, u32);

fn with_config<T>(shape: Shape, stream: Handle, call: impl FnOnce(&Config) -> T) -> T {
    const COOPERATIVE: u32 = 2;
    const CLUSTER_DIMENSION: u32 = 4;
    let attributes = [
        Attribute([CLUSTER_DIMENSION, 0], shape.cluster, [0; _]),
        Attribute([COOPERATIVE, 0], [shape.is_cooperative.into(), 0, 0], [0; _]),
    ];
    call(&Config(shape.grid, shape.block, shape.shared_bytes, stream, attributes.as_ptr(), 2))
}
