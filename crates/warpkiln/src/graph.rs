//! Launches that are recorded once and replayed together.

use crate::{
    backend::Replay,
    device::{Device, Held},
    error::{Result, require},
};
use std::{mem::ManuallyDrop, thread};

/// Launches from [`Device::capture`]. A replay has the same arguments, and the buffers' current values.
pub struct Graph {
    replay: Replay,
    _held: Vec<Held>,
    device: Device,
}

impl Device {
    /// Records the launches that `work` makes on this device, without running them. The graph then replays
    /// them all for the price of about one. It keeps their buffers alive.
    ///
    /// Meanwhile the device takes only launches, and only from this thread. Other streams are not affected.
    pub fn capture(&self, work: impl FnOnce() -> Result<()>) -> Result<Graph> {
        require!(
            !self.set_capturing(true),
            "a capture cannot start within another\nhelp: capture the inner launches directly"
        );
        let mut recording = self.recording();
        self.backend().begin_capture().inspect_err(|_| _ = self.set_capturing(false))?;
        recording.owner = Some(thread::current().id());
        drop(recording);

        let capture = Capture(self);
        work()?;
        ManuallyDrop::new(capture).end()
    }
}

/// Ends the capture, also if the work fails or panics.
struct Capture<'a>(&'a Device);

impl Capture<'_> {
    fn end(&self) -> Result<Graph> {
        let mut recording = self.0.recording();
        let replay = self.0.backend().clone().end_capture();
        self.0.set_capturing(false);
        let _held = std::mem::take(&mut *recording).held;
        // Dropping a buffer or a module may take the lock.
        drop(recording);
        Ok(Graph { replay: replay?, _held, device: self.0.clone() })
    }
}

impl Drop for Capture<'_> {
    fn drop(&mut self) {
        _ = self.end();
    }
}

impl Graph {
    /// Runs the launches again, in order with the device's other work.
    pub fn launch(&self) -> Result<()> {
        let _no_capture_starts = self.device.recording();
        self.device.refuse_in_capture("replay a graph")?;
        (self.replay)()
    }
}
