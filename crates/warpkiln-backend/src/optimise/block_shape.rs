//! Tells the optimiser the block's size where `#[kernel]` states it. The driver refuses any other launch.

use crate::{
    launch::Launches,
    llvm::{Attribute, Module, Place},
};

/// Only code that has been inlined into the kernel can be told.
pub fn apply(module: &Module, launches: &Launches) {
    for (axis, name) in "xyz".chars().enumerate() {
        for register in ["ntid", "tid"] {
            let reads = module.function(&format!("llvm.nvvm.read.ptx.sreg.{register}.{name}"));
            for read in reads.map(|function| function.calls()).unwrap_or_default() {
                let Some(launch) = launches.get(&read.parent_function().name()) else { continue };
                match (register, launch.block[axis], launch.max_threads) {
                    ("ntid", size @ 1.., _) => read.replace_with(read.ty().constant(size)),
                    ("tid", limit @ 1.., _) | ("tid", _, limit @ 1..) => read.add(Place::Result, Attribute::below(limit as u32)),
                    _ => {}
                }
            }
        }
    }
}
