//! Tells the optimiser the block's size where `#[kernel]` states it. The driver refuses any other launch.
//!
//! ```text
//! %n = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()     256
//! %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()      call range(i32 0, 256) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
//! ```

use crate::{
    llvm::{Attribute, Module, Place, Value},
    nvptx::{launch::Launches, symbol::GENERAL_BODY},
};

/// Only code that has been inlined into the kernel can be told.
pub fn apply(module: &Module, launches: &Launches) {
    for (axis, name) in "xyz".chars().enumerate() {
        for register in ["ntid", "tid"] {
            let reads = module.function(&format!("llvm.nvvm.read.ptx.sreg.{register}.{name}"));
            for read in reads.map(|function| function.calls()).unwrap_or_default() {
                let Some(launch) = launches.get(&read.parent_function().name()) else { continue };
                match (register, launch.bounds.block[axis], launch.bounds.max_threads) {
                    ("ntid", size @ 1.., _) => read.replace_with(read.ty().constant(size)),
                    ("tid", limit @ 1.., _) | ("tid", _, limit @ 1..) => {
                        read.add(Place::Result, Attribute::below(limit as u32))
                    }
                    _ => {}
                }
            }
        }
    }
}

/// The most that a call gives, if it reads a thread's position or the launch's shape.
pub fn most(call: Value, launches: &Launches) -> Option<u64> {
    let name = call.intrinsic()?;
    let (register, axis) = name.strip_prefix("nvvm.read.ptx.sreg.")?.split_once('.')?;
    let launch = launches.get(call.parent_function().name().trim_end_matches(GENERAL_BODY));
    let stated = launch
        .zip("xyz".find(axis))
        .into_iter()
        .flat_map(|(launch, axis)| [launch.bounds.block[axis], launch.bounds.max_threads]);
    let threads = stated.filter(|&size| size > 0).min().unwrap_or(1024);
    let blocks = if axis == "x" { i32::MAX as u64 } else { u16::MAX.into() };
    match register {
        "tid" => Some(threads - 1),
        "ntid" => Some(threads),
        "ctaid" => Some(blocks - 1),
        "nctaid" => Some(blocks),
        _ => None,
    }
}
