//! A test module on the GPU under plain `cust`, for kernels that this program knows only by name, and for the
//! tests of how raw arguments are passed.

use crate::tests::Skip;
use anyhow::{Context as _, Result, bail};
use differential_case::{Input, Output};
use differential_harness::{TestModule, Variant, relabel_for_hopper};
use std::fmt::Debug;
use warpkiln::cust::{
    context::{CurrentContext, ResourceLimit},
    device::DeviceAttribute,
    memory::DeviceCopy,
    prelude::*,
    sys,
};

pub type NamedCheck = (&'static str, fn(&Gpu) -> Result<()>);

/// More than any test module asks for.
const RAISED_STACK_BYTES: usize = 48 << 10;
const HEAP_BYTES: usize = 1 << 30;
/// Ample for a context's own needs, its module and a test's buffers.
const OTHER_BYTES: usize = 1 << 30;

pub struct Gpu {
    pub variant: Variant,
    pub module: Module,
    pub stream: Stream,
    _context: Context,
}

fn cubin(module: &TestModule) -> Result<Option<Vec<u8>>> {
    let (major, minor) = capability()?;
    Ok(module.read(&format!("sm_{major}{minor}.cubin")))
}

/// Loads it in the current context. The PTX is empty if it came as machine code alone. Fails with a [`Skip`] if the
/// module is not for this GPU.
pub fn load_module(built: &TestModule) -> Result<(Module, String)> {
    match (built.variant, capability()?) {
        (Variant::Modern, (..9, _)) => bail!(Skip("it needs compute capability 9.0 or later")),
        (Variant::Hopper, found) if found != (9, 0) => {
            bail!(Skip("it needs compute capability 9.0"))
        }
        _ => {}
    }
    // A sanitizer's own calls use the kernel's stack too.
    if crate::tools::is_in_sanitizer() {
        CurrentContext::set_resource_limit(ResourceLimit::StackSize, RAISED_STACK_BYTES)?;
    }
    let ptx = match built.text("ptx") {
        Ok(ptx) if capability()?.0 == 9 => relabel_for_hopper(&ptx),
        other => other.unwrap_or_default(),
    };
    let module = match cubin(built)? {
        Some(cubin) => Module::from_cubin(cubin, &[])?,
        None if ptx.is_empty() => bail!(Skip("it has machine code only for another GPU")),
        None => warpkiln::load_ptx(&ptx)?,
    };
    Ok((module, ptx))
}

impl Gpu {
    pub fn load(built: &TestModule) -> Result<Self> {
        let _context = warpkiln::raw::quick_init()?;
        let (module, stream) = (load_module(built)?.0, Stream::new(StreamFlags::DEFAULT, None)?);
        Ok(Self { variant: built.variant, module, stream, _context })
    }

    /// Runs a kernel that `cases!` made. It must do with the stack and the heap that its module asks for.
    pub fn run_case(&self, kernel: &str, inputs: &[Input]) -> Result<Vec<Output>> {
        let (on_gpu, outputs) = (upload(inputs)?, upload(&vec![Output::EMPTY; inputs.len()])?);
        let blocks = inputs.len().div_ceil(64) as u32;
        run!(
            self,
            kernel,
            blocks,
            64,
            (on_gpu.as_device_ptr(), on_gpu.len(), outputs.as_device_ptr())
        )?;
        download(&outputs)
    }
}

fn capability() -> Result<(i32, i32)> {
    let device = Device::get_device(0)?;
    Ok((
        device.get_attribute(DeviceAttribute::ComputeCapabilityMajor)?,
        device.get_attribute(DeviceAttribute::ComputeCapabilityMinor)?,
    ))
}

/// How many modules fit on the GPU at once. A context keeps a stack for every thread that the GPU can hold.
pub fn room_for_modules() -> Result<usize> {
    let device = Device::get_device(0)?;
    let threads = device.get_attribute(DeviceAttribute::MultiprocessorCount)?
        * device.get_attribute(DeviceAttribute::MaxThreadsPerMultiprocessor)?;
    let each = usize::try_from(threads)? * RAISED_STACK_BYTES + HEAP_BYTES + OTHER_BYTES;
    Ok(device.total_memory()? / each)
}

pub fn describe() -> Result<String> {
    let driver = warpkiln::raw::driver::Driver::get().map_err(Clone::clone)?;
    let ((major, minor), (cuda, update)) = (capability()?, driver.cuda_version());
    Ok(format!(
        "{} (sm_{major}{minor}), driver for CUDA {cuda}.{update} at {}",
        Device::get_device(0)?.name()?,
        driver.path().display()
    ))
}

/// Any plain value, as something that `cust` will copy.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Plain<T>(pub T);

// SAFETY: the tests wrap only values that hold no host address.
unsafe impl<T: Copy> DeviceCopy for Plain<T> {}

pub fn upload<T: Copy>(values: &[T]) -> Result<DeviceBuffer<Plain<T>>> {
    Ok(DeviceBuffer::from_slice(&values.iter().copied().map(Plain).collect::<Vec<_>>())?)
}

pub fn download<T: Copy>(buffer: &DeviceBuffer<Plain<T>>) -> Result<Vec<T>> {
    let mut values = Vec::<T>::with_capacity(buffer.len());
    // SAFETY: the buffer holds that many valid values, which are copied in before the length is set.
    unsafe {
        let status = sys::cuMemcpyDtoH_v2(
            values.as_mut_ptr().cast(),
            buffer.as_device_ptr().as_raw(),
            buffer.len() * size_of::<T>(),
        );
        expect(status, sys::CUresult::CUDA_SUCCESS)?;
        values.set_len(buffer.len());
    }
    Ok(values)
}

pub fn expect<T: PartialEq + Debug>(found: T, expected: T) -> Result<()> {
    anyhow::ensure!(found == expected, "found {found:?}, expected {expected:?}");
    Ok(())
}

/// `expected` gives the value for each index.
pub fn expect_each<T: PartialEq + Debug>(
    found: Vec<T>,
    expected: impl Fn(usize) -> T,
) -> Result<()> {
    found
        .into_iter()
        .enumerate()
        .try_for_each(|(i, found)| expect(found, expected(i)).with_context(|| format!("at {i}")))
}

/// Launches the named kernel with `cust::launch!`, and waits for it.
macro_rules! run {
    ($gpu:expr, $kernel:expr, $grid:expr, $block:expr, ($($argument:expr),* $(,)?)) => {
        $crate::gpu::run!($gpu, $kernel, $grid, $block, shared 0, ($($argument),*))
    };
    ($gpu:expr, $kernel:expr, $grid:expr, $block:expr, shared $shared:expr, ($($argument:expr),*)) => {{
        let (function, stream) = ($gpu.module.get_function($kernel)?, &$gpu.stream);
        // SAFETY: each test passes what its kernel declares, in buffers as large as it uses.
        unsafe { warpkiln::cust::launch!(function<<<$grid, $block, $shared, stream>>>($($argument),*)) }.and_then(|()| stream.synchronize())
    }};
}
pub(crate) use run;
