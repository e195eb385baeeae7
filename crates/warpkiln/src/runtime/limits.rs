//! A context's stack and heap. Loading a module raises them to what it needs, unless the program has set them.

use super::{
    Result, SERVED, Served,
    attributes::{self, Attribute},
    call, current_context, id_of, lock, write_word,
};
use crate::calls::{DriverError, call_driver};
use std::{mem::offset_of, sync::Mutex};
use warpkiln_abi::runtime::Runtime;

/// A value of `CUlimit`.
pub type Limit = u32;

pub const STACK: Limit = 0;
pub const HEAP: Limit = 2;
/// A heap that nobody asked for takes at most one part in so many of the GPU's memory.
const HEAP_SHARE: u64 = 16;

/// The limits that the program has set, each with its context's id.
static CHOSEN: Mutex<Vec<(u64, Limit)>> = Mutex::new(Vec::new());

/// The program has just set this limit of the current context.
pub fn chosen(limit: Limit) -> Result {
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
            let device = attributes::current_device()?;
            let threads = Attribute::Multiprocessors.of(device)?
                * Attribute::ThreadsPerMultiprocessor.of(device)?;
            (u64::from(threads) * each).min(attributes::memory_of(device)? / HEAP_SHARE)
        }
    };
    for (limit, mut wanted) in [(STACK, module.stack_wanted), (HEAP, heap)] {
        // If the driver refuses, the module runs with less, and a kernel that needs more says how much it had.
        while wanted > get(limit)? && !lock(&CHOSEN).contains(&(context, limit)) {
            // SAFETY: the signature is that of cuda.h.
            match unsafe { call_driver!(cuCtxSetLimit(limit => Limit, wanted as usize => usize)) } {
                Err(error) if error == DriverError::OUT_OF_MEMORY || limit == STACK => wanted /= 2,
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

fn get(limit: Limit) -> Result<u64> {
    let mut bytes = 0;
    // SAFETY: the out-pointer is to a local.
    unsafe { call!(cuCtxGetLimit(&mut bytes => *mut usize, limit => Limit)) }.map(|()| bytes as u64)
}
