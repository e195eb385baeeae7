use crate::{
    backend::Marker,
    device::Device,
    error::{Error, Result},
    stream::Work,
};
use std::{sync::Arc, time::Duration};

/// A point in a [`Device`]'s stream, which is reached when all the work before it has ended.
#[derive(Clone)]
pub struct Event(Arc<dyn Marker>);

impl Device {
    /// Marks the end of the work so far.
    pub fn event(&self) -> Result<Event> {
        self.0
            .submit(Work::Immediate("make an event"), &[], || self.backend().clone().record(true))
            .map(Event)
    }

    /// Holds this stream's later work back until the event is reached. The host goes on at once.
    pub fn wait(&self, event: &Event) -> Result<()> {
        self.0.submit(Work::Immediate("wait for an event"), &[], || self.backend().wait(&*event.0))
    }
}

impl Event {
    /// Waits until it is reached, and reports the faults of the work before it.
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()
    }

    /// Asks without waiting.
    pub fn is_reached(&self) -> Result<bool> {
        self.0.is_reached()
    }

    /// Waits for both, and gives the device's time between them. That is zero if `earlier` was reached later.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        earlier.synchronize()?;
        self.synchronize()?;
        self.0.since(&*earlier.0)?.ok_or_else(|| {
            Error::Misuse("the events are of different devices, which have no clock in common\nhelp: time each device apart".into())
        })
    }
}
