//! The GPU, its modules and its clock.

use anyhow::{Context as _, Result, ensure};
use cuda_std::{
    DeviceData,
    bytemuck::{self, Pod},
};
use std::{ffi::c_void, fs, path::PathBuf, process::Command, ptr};
use warpkiln::{
    Buffer, Device, WithoutImage,
    cust::{
        self,
        device::DeviceAttribute::MultiprocessorCount,
        event::{Event, EventFlags},
        function::Function,
        module::Module,
        stream::Stream,
        sys,
    },
    raw::{adopt_module, driver::Driver},
};

/// Launches that are timed, after as many again have warmed the GPU up.
pub const ROUNDS: usize = 15;

pub type Work<'a> = &'a dyn Fn() -> Result<()>;

pub struct Gpu {
    pub device: Device,
    folder: PathBuf,
}

impl Gpu {
    pub fn new(folder: PathBuf) -> Result<Self> {
        let device = Device::gpu(0)?;
        ensure!(
            device.capability() == Some(90),
            "the benchmarks are for sm_90, and this is {device}; run them on an H100 or H200"
        );
        Ok(Self { device, folder })
    }

    pub fn describe(&self) -> Result<String> {
        let (major, minor) = Driver::get().map_err(Clone::clone)?.cuda_version();
        Ok(format!(
            "{}, driver for CUDA {major}.{minor}",
            cust::device::Device::get_device(0)?.name()?
        ))
    }

    pub fn multiprocessors(&self) -> Result<u32> {
        Ok(cust::device::Device::get_device(0)?.get_attribute(MultiprocessorCount)? as u32)
    }

    /// The device's own, in which the rivals launch too.
    pub fn stream(&self) -> Result<&Stream> {
        Ok(self.device.as_cust()?.context("it is a GPU")?.1)
    }

    /// One of Warpkiln's modules.
    pub fn load(&self, name: &str) -> Result<warpkiln::Module<WithoutImage>> {
        // SAFETY: `cargo xtask bench` builds it from the crate that this program is linked with.
        Ok(unsafe { adopt_module(&self.device, self.load_raw(name)?) }?)
    }

    pub fn load_raw(&self, name: &str) -> Result<Module> {
        let file = self.folder.join(format!("modules/{name}.cubin"));
        let cubin = fs::read(&file).with_context(|| {
            format!("cannot read {}; `cargo xtask bench` writes it", file.display())
        })?;
        Ok(Module::from_cubin(cubin, &[])?)
    }

    pub fn build_twins(&self, file: &str, fuses: bool) -> Result<Module> {
        let scratch = tempfile::tempdir()?;
        let (mut nvcc, cubin) = (Command::new("nvcc"), scratch.path().join("twins.cubin"));
        nvcc.args(["-O3", "-arch=sm_90", &format!("-fmad={fuses}"), "-cubin", "-o"])
            .arg(&cubin)
            .arg(self.folder.join("twins").join(file));
        let status =
            nvcc.status().context("cannot run nvcc; put a CUDA toolkit's `bin` on the path")?;
        ensure!(status.success(), "nvcc ended with {status}");
        Ok(Module::from_cubin(fs::read(cubin)?, &[])?)
    }

    /// For the rivals. Each argument is whole words, of which a narrower parameter takes the low bytes.
    ///
    /// # Safety
    /// As for `cust::launch!`.
    pub unsafe fn launch(
        &self,
        function: &Function,
        grid: (u32, u32),
        block: (u32, u32),
        arguments: &[impl AsRef<[u64]>],
    ) -> Result<()> {
        let mut arguments: Vec<_> = arguments
            .iter()
            .map(|words| words.as_ref().as_ptr().cast_mut().cast::<c_void>())
            .collect();
        let ((x, y), (i, j), stream) = (grid, block, self.stream()?.as_inner());
        // SAFETY: the handles are live, and the caller answers for the arguments.
        check(unsafe {
            sys::cuLaunchKernel(
                function.to_raw(),
                x,
                y,
                1,
                i,
                j,
                1,
                0,
                stream,
                arguments.as_mut_ptr(),
                ptr::null_mut(),
            )
        })
    }

    /// Each side's median in milliseconds. They take turns, so that the GPU's clock treats them alike.
    pub fn time(&self, sides: &[Work], rounds: usize) -> Result<Vec<f64>> {
        let mut events = Vec::new();
        for side in sides.iter().cycle().take(2 * rounds * sides.len()) {
            let [start, end] = [Event::new(EventFlags::DEFAULT)?, Event::new(EventFlags::DEFAULT)?];
            start.record(self.stream()?)?;
            side()?;
            end.record(self.stream()?)?;
            events.push((start, end));
        }
        self.device.synchronize()?;
        let median = |side: usize| {
            let own = events[rounds * sides.len() + side..].iter().step_by(sides.len());
            let mut times = own
                .map(|(start, end)| end.elapsed_time_f32(start))
                .collect::<Result<Vec<_>, _>>()?;
            Ok(f64::from(*times.select_nth_unstable_by(rounds / 2, f32::total_cmp).1))
        };
        (0..sides.len()).map(median).collect()
    }

    /// Of the driver's own copy, in bytes read and written each second.
    pub fn copy_bandwidth(&self) -> Result<f64> {
        let from = self.device.upload(&crate::data::random(1 << 27, |random| random.u32(..)))?;
        let (to, stream) = (self.poisoned::<u32>(from.len())?, self.stream()?.as_inner());
        let copy = || {
            // SAFETY: both buffers have that many bytes, and outlive the copy.
            check(unsafe {
                sys::cuMemcpyDtoDAsync_v2(to.address(), from.address(), bytes(&from), stream)
            })
        };
        Ok(2e3 * bytes(&from) as f64 / self.time(&[&copy], ROUNDS)?[0])
    }

    /// The same bytes, as `T`s.
    pub fn upload_as<T: DeviceData + Pod>(&self, values: &[impl Pod]) -> Result<Buffer<T>> {
        let mut aligned = vec![T::zeroed(); size_of_val(values) / size_of::<T>()];
        bytemuck::cast_slice_mut::<T, u8>(&mut aligned)
            .copy_from_slice(bytemuck::cast_slice(values));
        Ok(self.device.upload(&aligned)?)
    }

    /// Every float in it is a NaN.
    pub fn poisoned<T: DeviceData + Pod>(&self, length: usize) -> Result<Buffer<T>> {
        self.upload_as(&vec![u8::MAX; length * size_of::<T>()])
    }
}

pub fn bytes<T: DeviceData>(buffer: &Buffer<T>) -> usize {
    buffer.len() * size_of::<T>()
}

pub fn check(status: sys::CUresult) -> Result<()> {
    ensure!(status == sys::CUresult::CUDA_SUCCESS, "the driver says {status:?}");
    Ok(())
}
