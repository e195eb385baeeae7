//! The CPU executor as a device. Each call does its work before it returns.

use super::{Backend, Call, Entry, Finished, Program, Replay, volume};
use crate::{
    driver::launch::LaunchError,
    error::{Error, Result},
    runtime::{limits::Limit, lock, panic::KernelPanic},
};
use cuda_std::executor::Statics;
use std::{
    alloc::{self, Layout},
    fmt, ptr,
    sync::{Arc, Mutex},
};
use warpkiln_abi::{kernel::Shape, manifest::Manifest};
use warpkiln_cpu::{Constants, Fault, ModuleStatics};

/// That of the GPUs with the most.
const MOST_SHARED_BYTES: u32 = 227 << 10;
/// What `Launch::covering` chooses. More can run at once, and would only take more memory.
const COOPERATIVE_BLOCKS: u32 = 16;

#[derive(Default)]
pub struct Cpu {
    /// It stands for the stream: whoever touches a buffer's bytes holds it.
    turn: Mutex<()>,
    /// During a capture, its launches so far.
    captured: Mutex<Option<Vec<Replay>>>,
}

fn on_host(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

impl Backend for Cpu {
    fn new_stream(&self) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(Self::default()))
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
        Ok(Arc::new(CpuProgram {
            cpu: self,
            constants: Mutex::default(),
            statics: Mutex::default(),
        }))
    }

    fn begin_capture(&self) -> Result<()> {
        *lock(&self.captured) = Some(Vec::new());
        Ok(())
    }

    fn end_capture(self: Arc<Self>) -> Result<Replay> {
        let launches = lock(&self.captured).take().unwrap_or_default();
        Ok(Box::new(move || launches.iter().try_for_each(|launch| launch())))
    }

    unsafe fn allocate(&self, layout: Layout) -> Result<u64> {
        // SAFETY: as the caller promises.
        Ok(unsafe { alloc::alloc(layout) }.expose_provenance() as u64)
    }

    unsafe fn free(&self, address: u64, layout: Layout) {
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

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        let _turn = lock(&self.turn);
        // SAFETY: as the caller promises, and it is our turn.
        unsafe { on_host(address).write_bytes(0, bytes) };
        Ok(())
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the CPU")
    }
}

struct CpuProgram {
    cpu: Arc<Cpu>,
    constants: Mutex<Constants>,
    statics: Mutex<ModuleStatics>,
}

impl Program for CpuProgram {
    fn entry(self: Arc<Self>, name: &'static str, statics: Statics) -> Result<Box<dyn Entry>> {
        lock(&self.statics).include(statics).map_err(Error::Misuse)?;
        Ok(Box::new(CpuEntry { program: self, name }))
    }

    unsafe fn set_constant(
        &self,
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

    unsafe fn launch(&self, shape: Shape, _: bool, call: &dyn Call) -> Result<()> {
        let (blocks, most) =
            (volume(shape.grid), warpkiln_cpu::resident_blocks(volume(shape.block) as u32));
        if shape.is_cooperative && blocks > most.into() {
            return Err(LaunchError::TooManyBlocks { blocks, most }.into());
        }
        // SAFETY: the launch's borrows, or else the graph, keep the buffers, and it runs only in our turn at them.
        let (thread, program, name) = (unsafe { call.on_host() }, self.program.clone(), self.name);
        let run = move || {
            let (_turn, constants) = (lock(&program.cpu.turn), lock(&program.constants).clone());
            warpkiln_cpu::run(shape, constants, &mut lock(&program.statics), &thread)
                .map_err(|fault| explain(fault, name))
        };
        if let Some(launches) = &mut *lock(&self.program.cpu.captured) {
            launches.push(Box::new(run));
            return Ok(());
        }
        run()
    }
}

fn explain(fault: Fault, kernel: &'static str) -> Error {
    match fault {
        Fault::Stuck(report) => Error::Stuck { kernel, report },
        Fault::Panic { message, place, position } => {
            let ((file, line, column), block, thread) =
                (place.unwrap_or_default(), position.block, position.thread);
            Error::Panic(KernelPanic { message, file, line, column, block, thread }.into())
        }
    }
}
