//! The test kernels as built in several ways, and short means of launching them.

use anyhow::Result;
use std::fmt::Debug;
use warpkiln::cust::{device::DeviceAttribute, memory::DeviceCopy, prelude::*, sys};

pub type NamedCheck = (&'static str, fn(&Gpu) -> Result<()>);

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    /// The builder's defaults.
    Default,
    /// No FMA contraction.
    Exact,
    /// That, with the dev profile.
    Dev,
    /// That, in release, through libnvvm's compiler for compute_100 and later.
    Modern,
}

macro_rules! variants {
    ($($variant:ident = $name:literal),*) => {
        pub const ALL: [Self; 4] = [$(Self::$variant),*];

        pub fn name(self) -> &'static str {
            match self { $(Self::$variant => $name),* }
        }

        fn ptx(self) -> &'static str {
            match self { $(Self::$variant => include_str!(concat!(env!("OUT_DIR"), "/", $name, ".ptx"))),* }
        }
    };
}

impl Variant {
    variants!(Default = "default", Exact = "exact", Dev = "dev", Modern = "modern");

    pub fn why_not_here(self) -> Result<Option<&'static str>> {
        Ok((self == Self::Modern && capability()?.0 < 9)
            .then_some("it needs compute capability 9.0"))
    }
}

pub struct Gpu {
    pub variant: Variant,
    pub module: Module,
    pub stream: Stream,
}

impl Gpu {
    pub fn load(variant: Variant) -> Result<Self> {
        // These kernels use no instruction that Hopper lacks, so relabelling lets it check the
        // second compiler's work.
        let ptx = match capability()? {
            (9, _) => variant.ptx().replace(".target sm_100", ".target sm_90"),
            _ => variant.ptx().into(),
        };
        Ok(Self {
            variant,
            module: warpkiln::load_ptx(&ptx)?,
            stream: Stream::new(StreamFlags::DEFAULT, None)?,
        })
    }
}

fn capability() -> Result<(i32, i32)> {
    let device = Device::get_device(0)?;
    Ok((
        device.get_attribute(DeviceAttribute::ComputeCapabilityMajor)?,
        device.get_attribute(DeviceAttribute::ComputeCapabilityMinor)?,
    ))
}

pub fn describe() -> Result<String> {
    let driver = warpkiln::driver::Driver::get().map_err(Clone::clone)?;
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

/// Launches the named kernel with `cust::launch!`, and waits for it.
macro_rules! run {
    ($gpu:expr, $kernel:expr, $grid:expr, $block:expr, ($($argument:expr),* $(,)?)) => {{
        let (function, stream) = ($gpu.module.get_function($kernel)?, &$gpu.stream);
        // SAFETY: each test passes what its kernel declares, in buffers as large as it uses.
        unsafe { warpkiln::cust::launch!(function<<<$grid, $block, 0, stream>>>($($argument),*)) }.and_then(|()| stream.synchronize())
    }};
}
pub(crate) use run;
