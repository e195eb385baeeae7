//! A context's stack and heap. Loading a module raises them to what it needs, unless the program has set them.

use super::{Result, SERVED, Served, current_context, id_of, lock, write_word};
use crate::calls::{call_driver, status::check};
use cust::{
    context::CurrentContext,
    device::DeviceAttribute::{MaxThreadsPerMultiprocessor, MultiprocessorCount},
    error::CudaError,
    sys::{self, CUlimit},
};
use std::{mem::offset_of, sync::Mutex};
use warpkiln_abi::runtime::Runtime;

pub const STACK: CUlimit = CUlimit::CU_LIMIT_STACK_SIZE;
pub const HEAP: CUlimit = CUlimit::CU_LIMIT_MALLOC_HEAP_SIZE;
/// A heap that nobody asked for takes at most one part in so many of the GPU's memory.
const HEAP_SHARE: u64 = 16;

/// The limits that the program has set, each with its context's id.
static CHOSEN: Mutex<Vec<(u64, CUlimit)>> = Mutex::new(Vec::new());

/// The program has just set this limit of the current context.
pub fn chosen(limit: CUlimit) -> Result {
    let Some(context) = id_of(current_context()).ok().filter(|_| [STACK, HEAP].contains(&limit))
    else {
        return Ok(());
    };
    let served = lock(&SERVED);
    let mut chosen = lock(&CHOSEN);
    if !chosen.contains(&(context, limit)) {
        chosen.push((context, limit));
    }
    tell(served.iter(), context)
}

pub(super) fn raise_for(module: &Runtime, context: u64) -> Result {
    let heap = match module.heap_wanted_per_thread {
        0 => module.heap_wanted,
        each => {
            let device = CurrentContext::get_device()?;
            let threads = device.get_attribute(MultiprocessorCount)?
                * device.get_attribute(MaxThreadsPerMultiprocessor)?;
            (threads as u64 * each).min(device.total_memory()? as u64 / HEAP_SHARE)
        }
    };
    for (limit, mut wanted) in [(STACK, module.stack_wanted), (HEAP, heap)] {
        // If the driver refuses, the module runs with less, and a kernel that needs more says how much it had.
        while wanted > get(limit)? && !lock(&CHOSEN).contains(&(context, limit)) {
            // SAFETY: the signature is that of cuda.h. This is not through `cust`, which would count as a choice.
            match unsafe { call_driver!(cuCtxSetLimit(limit => CUlimit, wanted as usize => usize)) }
            {
                Err(error) if error == CudaError::OutOfMemory || limit == STACK => wanted /= 2,
                _ => break,
            }
        }
    }
    Ok(())
}

/// Writes the current context's limits into each of its modules.
pub(super) fn tell<'a>(modules: impl Iterator<Item = &'a Served>, context: u64) -> Result {
    for runtime in
        modules.filter(|served| served.context_id == context).filter_map(|served| served.runtime)
    {
        for (limit, field) in
            [(STACK, offset_of!(Runtime, stack_limit)), (HEAP, offset_of!(Runtime, heap_limit))]
        {
            write_word(runtime + field as u64, get(limit)?)?;
        }
    }
    Ok(())
}

fn get(limit: CUlimit) -> Result<u64> {
    let mut bytes = 0;
    // SAFETY: the out-pointer is to a local.
    check(unsafe { sys::cuCtxGetLimit(&mut bytes, limit) }).map(|()| bytes as u64)
}
