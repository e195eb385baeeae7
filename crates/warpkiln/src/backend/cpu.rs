//! The CPU executor as a device. Each call does its work before it returns.

use super::{Backend, Call, Entry, Finished, Marker, Memory, Program, Replay, volume};
use crate::{
    driver::launch::LaunchError,
    error::{Error, Result},
    runtime::{limits::Limit, lock, panic::KernelPanic},
};
use cuda_std::{cpu_settings::CpuSettings, launcher::Statics};
use std::{
    alloc::{self, Layout},
    any::Any,
    fmt, ptr,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};
use warpkiln_abi::{kernel::Shape, manifest::Manifest};
use warpkiln_cpu::{Constants, Fault, ModuleStatics};

/// That of the GPUs with the most.
const MOST_SHARED_BYTES: u32 = 227 << 10;
/// What `Launch::covering` chooses. More can run at once, and would only take more memory.
const COOPERATIVE_BLOCKS: u32 = 16;

pub struct Cpu {
    settings: CpuSettings,
    /// Whoever touches a buffer's bytes holds it. Its streams all have the same.
    turn: Arc<Mutex<()>>,
    /// During a capture, its work so far.
    captured: Mutex<Option<Vec<Replay>>>,
}

impl Cpu {
    pub fn new(settings: CpuSettings) -> Self {
        Self { settings, turn: Arc::default(), captured: Mutex::default() }
    }

    /// Does it now, or in a capture at each replay.
    fn perform(&self, work: impl Fn() -> Result<()> + Send + Sync + 'static) -> Result<()> {
        let turn = self.turn.clone();
        let in_turn = move || {
            let _turn = lock(&turn);
            work()
        };
        if let Some(captured) = &mut *lock(&self.captured) {
            captured.push(Box::new(in_turn));
            return Ok(());
        }
        in_turn()
    }
}

impl Marker for Instant {
    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn is_reached(&self) -> Result<bool> {
        Ok(true)
    }

    fn since(&self, earlier: &dyn Marker) -> Result<Option<Duration>> {
        Ok((earlier as &dyn Any).downcast_ref().map(|&earlier| self.duration_since(earlier)))
    }
}

fn on_host(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

impl Backend for Cpu {
    fn place(&self) -> usize {
        Arc::as_ptr(&self.turn).addr()
    }

    fn new_stream(&self) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(Self { turn: self.turn.clone(), ..Self::new(self.settings) }))
    }

    fn record(self: Arc<Self>, _: bool) -> Result<Arc<dyn Marker>> {
        Ok(Arc::new(Instant::now()))
    }

    fn wait(&self, marker: &dyn Marker) -> Result<()> {
        marker.synchronize()
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn finished(self: Arc<Self>) -> Result<Finished> {
        Ok(Box::pin(async { Ok(()) }))
    }

    /// Its threads have the host's heap, and far more stack than a GPU's can.
    fn set_limit(&self, _: Limit, _: usize) -> Result<()> {
        Ok(())
    }

    fn load(self: Arc<Self>, _: Option<Manifest>) -> Result<Arc<dyn Program>> {
        Ok(Arc::new(CpuProgram::default()))
    }

    fn begin_capture(&self) -> Result<()> {
        *lock(&self.captured) = Some(Vec::new());
        Ok(())
    }

    fn end_capture(self: Arc<Self>) -> Result<Replay> {
        let launches = lock(&self.captured).take().unwrap_or_default();
        Ok(Box::new(move || launches.iter().try_for_each(|launch| launch())))
    }

    unsafe fn allocate(&self, layout: Layout, _: Memory) -> Result<u64> {
        // SAFETY: as the caller promises.
        Ok(unsafe { alloc::alloc(layout) }.expose_provenance() as u64)
    }

    unsafe fn free(&self, address: u64, layout: Layout, _: Memory) {
        // SAFETY: as the caller promises. A launch here ends before its borrows do.
        unsafe { alloc::dealloc(on_host(address), layout) }
    }

    unsafe fn write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        let _turn = lock(&self.turn);
        // SAFETY: as the caller promises, and it is our turn.
        unsafe { on_host(to).copy_from_nonoverlapping(from, bytes) };
        Ok(())
    }

    unsafe fn read(&self, to: *mut u8, from: u64, bytes: usize) -> Result<()> {
        let _turn = lock(&self.turn);
        // SAFETY: as the caller promises, and it is our turn.
        unsafe { to.copy_from_nonoverlapping(on_host(from), bytes) };
        Ok(())
    }

    unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        self.perform(move || {
            // SAFETY: as the caller promises, and it is our turn.
            unsafe { on_host(to).copy_from_nonoverlapping(on_host(from), bytes) };
            Ok(())
        })
    }

    unsafe fn set(&self, address: u64, pattern: &[u8], count: usize) -> Result<()> {
        let pattern = pattern.to_vec();
        self.perform(move || {
            // SAFETY: as the caller promises, and it is our turn.
            unsafe {
                match pattern[..] {
                    [byte] => on_host(address).write_bytes(byte, count),
                    _ => (0..count).for_each(|index| {
                        on_host(address)
                            .add(index * pattern.len())
                            .copy_from(pattern.as_ptr(), pattern.len())
                    }),
                }
            }
            Ok(())
        })
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the CPU")
    }
}

#[derive(Default)]
struct CpuProgram {
    constants: Mutex<Constants>,
    statics: Mutex<ModuleStatics>,
}

impl Program for CpuProgram {
    fn entry(self: Arc<Self>, name: &'static str, statics: Statics) -> Result<Arc<dyn Entry>> {
        lock(&self.statics).include(statics).map_err(Error::Misuse)?;
        Ok(Arc::new(CpuEntry { program: self, name }))
    }

    unsafe fn set_constant(
        &self,
        _: &dyn Backend,
        address: usize,
        _: &str,
        value: *const u8,
        layout: Layout,
    ) -> Result<()> {
        let room =
            Layout::from_size_align(layout.size().max(1), layout.align()).expect("a type's layout");
        // SAFETY: the copy has room for the value, and is never freed, since a kernel may keep a `&'static` to it.
        unsafe {
            let copy = ptr::NonNull::new(alloc::alloc(room))
                .unwrap_or_else(|| alloc::handle_alloc_error(room));
            copy.as_ptr().copy_from_nonoverlapping(value, layout.size());
            lock(&self.constants).set(address, copy.as_ptr());
        }
        Ok(())
    }
}

struct CpuEntry {
    program: Arc<CpuProgram>,
    name: &'static str,
}

impl Entry for CpuEntry {
    fn allow_shared(&self, bytes: u32) -> Result<()> {
        match bytes {
            ..=MOST_SHARED_BYTES => Ok(()),
            _ => Err(LaunchError::TooMuchSharedMemory { bytes, most: MOST_SHARED_BYTES }.into()),
        }
    }

    fn allow_cluster(&self, _: u64) -> Result<()> {
        Ok(())
    }

    fn best_block(&self, _: u32, most: u32) -> Result<u32> {
        Ok(most)
    }

    fn resident_blocks(&self, _: Shape) -> Result<u32> {
        Ok(COOPERATIVE_BLOCKS)
    }

    unsafe fn launch(
        &self,
        stream: &dyn Backend,
        shape: Shape,
        _: bool,
        call: &dyn Call,
    ) -> Result<()> {
        let (blocks, most) =
            (volume(shape.grid), warpkiln_cpu::resident_blocks(volume(shape.block) as u32));
        if shape.is_cooperative && blocks > most.into() {
            return Err(LaunchError::TooManyBlocks { blocks, most }.into());
        }
        // SAFETY: the launch's borrows, or else the graph, keep the buffers, and it runs only in our turn at them.
        let (thread, program, name) = (unsafe { call.on_host() }, self.program.clone(), self.name);
        let cpu: &Cpu = (stream as &dyn Any).downcast_ref().expect("it is of the program's place");
        let mut settings = cpu.settings;
        if call.is_unwatched() {
            settings.threads = 1;
        }
        cpu.perform(move || {
            let constants = lock(&program.constants).clone();
            warpkiln_cpu::run(shape, settings, constants, &mut lock(&program.statics), &thread)
                .map_err(|fault| explain(fault, name))
        })
    }
}

fn explain(fault: Fault, kernel: &'static str) -> Error {
    match fault {
        Fault::Stuck(report) => Error::Stuck { kernel, report },
        Fault::Race(report) => Error::Race { kernel, report },
        Fault::Panic { message, place, position } => {
            let ((file, line, column), block, thread) =
                (place.unwrap_or_default(), position.block, position.thread);
            Error::Panic(KernelPanic { message, file, line, column, block, thread }.into())
        }
    }
}
