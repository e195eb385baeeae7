//! A `Device` for each stream that Python has called from. They are kept, since each GPU's has the loaded kernels.

use crate::array::Place;
use std::{
    collections::BTreeMap,
    ptr,
    sync::{LazyLock, Mutex, PoisonError},
};
use warpkiln::{Device, Result};

/// By the GPU's number and the stream's handle. The one with no handle has a stream of its own.
static GPUS: Mutex<BTreeMap<(u32, Option<usize>), Device>> = Mutex::new(BTreeMap::new());

pub fn on(place: Place, stream: usize) -> Result<Device> {
    static CPU: LazyLock<Device> = LazyLock::new(Device::cpu);
    let Place::Gpu(ordinal) = place else { return Ok(CPU.clone()) };
    let mut gpus = GPUS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = gpus.get(&(ordinal, Some(stream))) {
        return Ok(known.clone());
    }
    let first = gpus.get(&(ordinal, None)).cloned().map_or_else(|| Device::gpu(ordinal), Ok)?;
    // SAFETY: the device is used only during calls that have been given this handle, as a live stream of that GPU. No
    // buffer passes from one stream to another, so none is ever asked for an event.
    let device = unsafe { first.on_stream(ptr::with_exposed_provenance_mut(stream)) }?;
    gpus.extend([((ordinal, None), first), ((ordinal, Some(stream)), device.clone())]);
    Ok(device)
}
