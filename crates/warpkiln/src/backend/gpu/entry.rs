use super::Gpu;
use crate::{
    backend::{Backend, Call, Entry, MOST_PARAMS, Program},
    driver::launch::{Function, LaunchError},
    error::{Result, require},
};
use std::{
    ptr,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};
use warpkiln_abi::kernel::Shape;

const LARGEST_PORTABLE_CLUSTER: u64 = 8;

pub struct GpuEntry {
    gpu: Arc<Gpu>,
    pub function: Function,
    /// The function borrows from it.
    _program: Arc<dyn Program>,
    /// For a launch with no dynamic shared memory.
    best_block: OnceLock<u32>,
    /// The most that the driver has been told to allow.
    shared_bytes: AtomicU32,
}

impl GpuEntry {
    pub fn new(gpu: Arc<Gpu>, function: Function, _program: Arc<dyn Program>) -> Self {
        Self {
            gpu,
            function,
            _program,
            best_block: OnceLock::new(),
            shared_bytes: AtomicU32::new(0),
        }
    }

    fn explain<T>(&self, doing: &'static str, outcome: Result<T, LaunchError>) -> Result<T> {
        match outcome {
            Err(LaunchError::Driver(error)) => self.gpu.explain(doing, Err(error)),
            other => Ok(other?),
        }
    }
}

impl Entry for GpuEntry {
    #[cfg(feature = "cust")]
    fn as_gpu(&self) -> Option<&Self> {
        Some(self)
    }

    fn allow_shared(&self, bytes: u32) -> Result<()> {
        if bytes <= self.shared_bytes.load(Relaxed) {
            return Ok(());
        }
        self.gpu.enter()?;
        // All that there is, since the limit is the function's, and other launchers share it.
        let most = self.function.most_dynamic_shared().map_err(LaunchError::Driver)?;
        self.function.allow_dynamic_shared(bytes.max(most))?;
        self.shared_bytes.store(most, Relaxed);
        Ok(())
    }

    fn allow_cluster(&self, blocks: u64) -> Result<()> {
        require!(
            self.gpu.capability >= 90,
            "clusters need sm_90, and this is {}\nhelp: launch without one",
            self.gpu
        );
        if blocks > LARGEST_PORTABLE_CLUSTER {
            self.gpu.enter()?;
            self.gpu.explain("allow a large cluster", self.function.allow_large_clusters())?;
        }
        Ok(())
    }

    fn best_block(&self, shared_bytes: u32, most: u32) -> Result<u32> {
        if let Some(&known) = self.best_block.get().filter(|_| shared_bytes == 0) {
            return Ok(known);
        }
        self.gpu.enter()?;
        let suggested = self.function.best_block(shared_bytes, most);
        let best = self.gpu.explain("choose a block size", suggested)?.max(1);
        if shared_bytes == 0 {
            _ = self.best_block.set(best);
        }
        Ok(best)
    }

    fn resident_blocks(&self, shape: Shape) -> Result<u32> {
        self.gpu.enter()?;
        self.explain("count the resident blocks", self.function.resident_blocks_of(shape))
    }

    unsafe fn launch(
        &self,
        stream: &dyn Backend,
        shape: Shape,
        states_cluster: bool,
        call: &dyn Call,
    ) -> Result<()> {
        let mut addresses = [ptr::null_mut(); MOST_PARAMS];
        call.addresses(&mut addresses);
        let stream = stream.as_gpu().expect("it is of the program's place").stream;
        self.gpu.enter()?;
        // SAFETY: as the caller promises.
        let launched =
            unsafe { self.function.launch(shape, states_cluster, stream, &mut addresses) };
        self.explain("launch", launched)
    }
}
