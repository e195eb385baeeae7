//! The host side of `cuda_std`'s tests, whose kernels are in `tests/device/library`. They run on a GPU, in each build
//! of that crate, and on the CPU executor.

mod clusters;
mod copies;
pub mod costs;
mod launch;
mod loops;
mod matrices;
mod memory;
mod messages;
mod outputs;
mod rows;
mod threads;

use crate::{
    gpu,
    tests::{Kind, Skip},
};
use anyhow::{Result, bail};
use differential_harness::{TestModule, Variant};
use warpkiln::{Device, Module, WithoutImage, cust::function::Function, cust::stream::Stream};

/// The name of the tests on the CPU executor, which need no module.
pub const ON_CPU: &str = "library";

pub type Check = Box<dyn Fn(&Library) -> Result<()>>;
type Named = (&'static str, fn(&Library) -> Result<()>);

pub struct Library {
    device: Device,
    module: Module<WithoutImage>,
    /// Empty on the CPU, or if the module came as machine code.
    ptx: String,
}

impl Library {
    pub fn on_cpu() -> Result<Self> {
        let device = Device::cpu();
        Ok(Self { module: device.load()?, device, ptx: String::new() })
    }

    pub fn on_gpu(built: &TestModule) -> Result<Self> {
        let device = Device::gpu(0)?;
        device.as_cust()?;
        let (module, ptx) = gpu::load_module(built)?;
        // SAFETY: it is in the device's context, and was built from the crate that this program is linked with.
        Ok(Self { module: unsafe { warpkiln::raw::adopt_module(&device, module) }?, device, ptx })
    }

    pub fn is_spoilt(&self) -> bool {
        self.device.synchronize().is_err()
    }

    fn needs_gpu(&self, why: &'static str) -> Result<()> {
        if self.device.is_cpu() { bail!(Skip(why)) } else { Ok(()) }
    }

    /// For the launches that the typed interface would refuse or cannot express.
    fn raw(&self, kernel: &str) -> Result<(Function<'_>, &Stream)> {
        match self.module.as_cust().zip(self.device.as_cust()?) {
            Some((module, (_, stream))) => Ok((module.get_function(kernel)?, stream)),
            None => bail!(Skip("it tests the driver's own launch")),
        }
    }
}

/// With no variant, those for the CPU executor.
pub fn tests(variant: Option<Variant>) -> Vec<(String, Kind)> {
    let mut passing = named(&[
        outputs::TESTS,
        threads::TESTS,
        memory::TESTS,
        launch::TESTS,
        loops::TESTS,
        messages::TESTS,
        rows::TESTS,
    ]);
    let has_clusters = variant.is_none_or(|variant| variant == Variant::Hopper);
    if has_clusters {
        passing.extend(named(&[copies::CLUSTERS, clusters::TESTS]));
    }
    if variant == Some(Variant::Hopper) {
        passing.extend(named(&[copies::TESTS, matrices::TESTS]));
        passing.extend(matrices::products());
    }
    let mut failing = messages::faults(variant);
    if matches!(variant, None | Some(Variant::Default | Variant::Modern)) {
        failing.extend(named(&[loops::FAULTS]));
    }
    if has_clusters {
        failing.extend(named(&[clusters::FAULTS]));
    }
    // Those that fail come last, since on a GPU each needs a new process.
    let with = |faults| move |(name, check)| (name, Kind::Library { check, faults });
    passing.into_iter().map(with(false)).chain(failing.into_iter().map(with(true))).collect()
}

fn named(lists: &[&[Named]]) -> Vec<(String, Check)> {
    lists
        .concat()
        .into_iter()
        .map(|(name, check)| (name.into(), Box::new(check) as Check))
        .collect()
}

fn random<T>(count: usize, make: impl Fn(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| make(&mut random)).collect()
}

/// Launches a kernel and waits for it. One that is an `unsafe fn` is written `unsafe Kernel`.
macro_rules! run {
    ($library:expr, unsafe $kernel:ty, $launch:expr, ($($argument:expr),*)) => {{
        let (kernel, launch, arguments) = ($library.module.kernel::<$kernel>()?, $launch, ($($argument,)*));
        // SAFETY: each test launches its kernel as that asks, with buffers as large as it uses.
        unsafe { kernel.launch_unsafe(launch, arguments) }.and_then(|()| $library.device.synchronize())
    }};
    ($library:expr, $kernel:ty, $launch:expr, ($($argument:expr),*)) => {
        $library.module.kernel::<$kernel>()?.launch($launch, ($($argument,)*)).and_then(|()| $library.device.synchronize())
    };
}
use run;

/// Runs a kernel whose last parameter is an `Output` with an element for each thread, and returns that.
macro_rules! collect {
    ($library:expr, $($kernel:ident)+, $grid:expr, $block:expr $(, shared $shared:expr)?, ($($argument:expr),*)) => {{
        use warpkiln::cust::function::{BlockSize, GridSize};
        let (grid, block) = (GridSize::from($grid), BlockSize::from($block));
        let threads = grid.x * grid.y * grid.z * block.x * block.y * block.z;
        let mut out = $library.device.upload(&vec![Default::default(); threads as usize])?;
        let launch = warpkiln::Launch::new(grid, block)$(.shared_bytes($shared))?;
        super::run!($library, $($kernel)+, launch, ($($argument,)* &mut out))?;
        out.download()?
    }};
}
use collect;
