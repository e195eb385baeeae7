//! Launches that are recorded once and replayed together.

use super::{Device, Result};
use crate::runtime::faults;
use cust::sys;
use std::{
    ptr,
    sync::Arc,
    thread::{self, ThreadId},
};

/// A buffer's or a module's share, which keeps it alive.
pub type Held = Arc<dyn Send + Sync>;

#[derive(Default)]
pub struct Recording {
    /// The thread that is capturing.
    pub owner: Option<ThreadId>,
    pub held: Vec<Held>,
    /// The launches, on the CPU.
    pub steps: Vec<Box<dyn Fn() -> Result<()> + Send + Sync>>,
}

/// Launches from [`Device::capture`]. A replay has the same arguments, and the buffers' current values.
pub struct Graph {
    device: Device,
    /// Null on the CPU.
    executable: sys::CUgraphExec,
    recording: Recording,
}

// SAFETY: the driver's handle may be used from any thread, and `launch` takes one call at a time.
unsafe impl Send for Graph {}
// SAFETY: likewise.
unsafe impl Sync for Graph {}

/// Ends the capture, also if the work fails or panics.
struct Capture<'a>(&'a Device);

impl Capture<'_> {
    fn end(&self) -> (Recording, Result<sys::CUgraph>) {
        let (mut recording, mut graph) = (self.0.recording(), ptr::null_mut());
        let gpu = self.0.as_gpu().filter(|_| recording.owner.is_some());
        let ended = gpu.map_or(Ok(()), |gpu| {
            // SAFETY: the out-pointer is to a local.
            gpu.call("capture", |stream| unsafe { sys::cuStreamEndCapture(stream, &mut graph) })
        });
        self.0.end_capture();
        (std::mem::take(&mut *recording), ended.map(|()| graph))
    }
}

impl Drop for Capture<'_> {
    fn drop(&mut self) {
        if let (_, Ok(graph)) = self.end() {
            destroy(graph);
        }
    }
}

fn destroy(graph: sys::CUgraph) {
    if !graph.is_null() {
        // SAFETY: a capture made it, and it is not used again.
        unsafe { sys::cuGraphDestroy(graph) };
    }
}

impl Graph {
    pub(super) fn capture(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<Self> {
        let capture = Capture(device);
        {
            let mut recording = device.recording();
            if let Some(gpu) = device.as_gpu() {
                // Relaxed, so that other streams may go on allocating meanwhile.
                let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
                // SAFETY: the stream is live.
                gpu.call("capture", |stream| unsafe {
                    sys::cuStreamBeginCapture_v2(stream, mode)
                })?;
            }
            recording.owner = Some(thread::current().id());
        }
        work()?;
        let (recording, graph) = std::mem::ManuallyDrop::new(capture).end();
        let (graph, mut executable) = (graph?, ptr::null_mut());
        // SAFETY: the graph is the capture's, and the out-pointer is to a local.
        let instantiate =
            |_| unsafe { sys::cuGraphInstantiateWithFlags(&mut executable, graph, 0) };
        let made = device.as_gpu().map_or(Ok(()), |gpu| gpu.call("prepare the graph", instantiate));
        destroy(graph);
        made.map(|()| Self { device: device.clone(), executable, recording })
    }

    /// Runs the launches again, in order with the device's other work.
    pub fn launch(&self) -> Result<()> {
        let no_capture_starts = self.device.recording();
        self.device.refuse_in_capture("replay a graph")?;
        let Some(gpu) = self.device.as_gpu() else {
            drop(no_capture_starts);
            return self.recording.steps.iter().try_for_each(|step| step());
        };
        // SAFETY: the graph keeps its buffers and modules, and their launches were checked.
        gpu.call("replay a graph", |stream| unsafe { sys::cuGraphLaunch(self.executable, stream) })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if let Some(gpu) = self.device.as_gpu() {
            // SAFETY: it is not used again, and the driver lets a running replay end first.
            let destroy = |_| unsafe { sys::cuGraphExecDestroy(self.executable) };
            _ = faults::in_drop(|| gpu.call("free a graph", destroy));
        }
    }
}
