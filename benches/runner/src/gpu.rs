//! The GPU, its modules and its clock.

use anyhow::{Context as _, Result, ensure};
use cuda_std::bytemuck::{self, Pod};
use std::{ffi::c_void, fs, path::PathBuf, process::Command, ptr};
use warpkiln::cust::{device::DeviceAttribute, prelude::*, sys};

/// Launches that are timed, after as many again have warmed the GPU up.
pub const ROUNDS: usize = 15;

pub type Work<'a> = &'a dyn Fn() -> Result<()>;

pub struct Gpu {
    pub stream: Stream,
    folder: PathBuf,
    _context: Context,
}

impl Gpu {
    pub fn new(folder: PathBuf) -> Result<Self> {
        let _context = warpkiln::quick_init()?;
        let capability =
            [DeviceAttribute::ComputeCapabilityMajor, DeviceAttribute::ComputeCapabilityMinor];
        let [major, minor] = capability.map(attribute);
        let (major, minor) = (major?, minor?);
        ensure!(
            (major, minor) == (9, 0),
            "the benchmarks are for sm_90, and GPU 0 is sm_{major}{minor}; run them on an H100 or H200"
        );
        Ok(Self { stream: Stream::new(StreamFlags::DEFAULT, None)?, folder, _context })
    }

    pub fn describe(&self) -> Result<String> {
        let (major, minor) = warpkiln::driver::Driver::get().map_err(Clone::clone)?.cuda_version();
        Ok(format!("{}, driver for CUDA {major}.{minor}", Device::get_device(0)?.name()?))
    }

    pub fn load(&self, name: &str) -> Result<Module> {
        let file = self.folder.join(format!("modules/{name}.cubin"));
        let cubin = fs::read(&file).with_context(|| {
            format!("cannot read {}; `cargo xtask bench` writes it", file.display())
        })?;
        Ok(Module::from_cubin(cubin, &[])?)
    }

    pub fn build_twins(&self) -> Result<Module> {
        let scratch = tempfile::tempdir()?;
        let (mut nvcc, cubin) = (Command::new("nvcc"), scratch.path().join("twins.cubin"));
        nvcc.args(["-O3", "-arch=sm_90", "-cubin", "-o"])
            .arg(&cubin)
            .arg(self.folder.join("twins/all.cu"));
        let status =
            nvcc.status().context("cannot run nvcc; put a CUDA toolkit's `bin` on the path")?;
        ensure!(status.success(), "nvcc ended with {status}");
        Ok(Module::from_cubin(fs::read(cubin)?, &[])?)
    }

    /// Each argument is one word, of which a narrower parameter takes the low bytes.
    ///
    /// # Safety
    /// As for `cust::launch!`.
    pub unsafe fn launch(
        &self,
        function: &Function,
        grid: [usize; 2],
        block: [u32; 2],
        arguments: &[u64],
    ) -> Result<()> {
        let mut arguments: Vec<_> =
            arguments.iter().map(|word| ptr::from_ref(word).cast_mut().cast::<c_void>()).collect();
        let ([x, y], [i, j], stream) =
            (grid.map(|size| size as u32), block, self.stream.as_inner());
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
            start.record(&self.stream)?;
            side()?;
            end.record(&self.stream)?;
            events.push((start, end));
        }
        self.stream.synchronize()?;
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
        let from = Buffer::new(&crate::data::random(1 << 27, |random| random.u32(..)))?;
        let to = Buffer::poisoned(from.bytes())?;
        let copy = || {
            // SAFETY: both buffers have that many bytes, and outlive the copy.
            check(unsafe {
                sys::cuMemcpyDtoDAsync_v2(
                    to.address(),
                    from.address(),
                    from.bytes(),
                    self.stream.as_inner(),
                )
            })
        };
        Ok(2e3 * from.bytes() as f64 / self.time(&[&copy], ROUNDS)?[0])
    }
}

pub fn attribute(which: DeviceAttribute) -> Result<u32> {
    Ok(Device::get_device(0)?.get_attribute(which)? as u32)
}

fn check(status: sys::CUresult) -> Result<()> {
    ensure!(status == sys::CUresult::CUDA_SUCCESS, "the driver says {status:?}");
    Ok(())
}

/// Device memory, of any type.
pub struct Buffer(DeviceBuffer<u8>);

impl Buffer {
    pub fn new<T: Pod>(values: &[T]) -> Result<Self> {
        Ok(Self(DeviceBuffer::from_slice(bytemuck::cast_slice(values))?))
    }

    /// Every float in it is a NaN.
    pub fn poisoned(bytes: usize) -> Result<Self> {
        let mut buffer = DeviceBuffer::zeroed(bytes)?;
        buffer.set_8(u8::MAX)?;
        Ok(Self(buffer))
    }

    pub fn address(&self) -> u64 {
        self.0.as_device_ptr().as_raw()
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    pub fn copy_from(&self, other: &Self) -> Result<()> {
        ensure!(self.bytes() == other.bytes(), "the buffers differ in size");
        // SAFETY: both buffers have that many bytes.
        check(unsafe { sys::cuMemcpyDtoD_v2(self.address(), other.address(), self.bytes()) })
    }

    pub fn download<T: Pod>(&self) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); self.bytes() / size_of::<T>()];
        self.0.copy_to(bytemuck::cast_slice_mut::<T, u8>(&mut values))?;
        Ok(values)
    }
}
