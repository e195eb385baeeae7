//! Work that is recorded once and replayed together.

use crate::{
    backend::Replay,
    device::Device,
    error::Result,
    stream::{Capture, Work},
};
use std::{collections::BTreeMap, mem::ManuallyDrop, sync::Arc};

/// Work from [`Device::capture`]. A replay has the same arguments, and the buffers' current values.
pub struct Graph {
    replay: Replay,
    capture: Capture,
    device: Device,
}

impl Device {
    /// Records the launches, copies and fills that `work` makes on this device, without running them. The graph then
    /// replays them all for the price of about one. It keeps their buffers alive. A buffer that `work` makes gets its
    /// first values now, and again at each replay.
    ///
    /// Meanwhile the device cannot be waited for, and takes work only from this thread. Other streams are not affected.
    pub fn capture(&self, work: impl FnOnce() -> Result<()>) -> Result<Graph> {
        self.0.begin_capture()?;
        let unfinished = Unfinished(self);
        work()?;
        let (replay, mut capture) = ManuallyDrop::new(unfinished).0.0.end_capture()?;
        let mut claims = BTreeMap::new();
        for claim in capture.claims.drain(..) {
            let (address, writes) = (Arc::as_ptr(&claim.resource).addr(), claim.writes);
            claims.entry(address).or_insert(claim).writes |= writes;
        }
        capture.claims.extend(claims.into_values());
        Ok(Graph { replay, capture, device: self.clone() })
    }
}

/// Ends the capture if the work fails or panics.
struct Unfinished<'a>(&'a Device);

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        _ = self.0.0.end_capture();
    }
}

impl Graph {
    /// Runs the work again, in order with the device's other work.
    pub fn launch(&self) -> Result<()> {
        self.device.0.submit(Work::Replay, &self.capture.claims, &self.replay)
    }
}
