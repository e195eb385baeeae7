//! The back end needs a process of its own, which a procedural macro cannot be, and a dependency cannot supply a
//! program. So this crate's build script is that program.

#![no_std]

include!(concat!(env!("OUT_DIR"), "/with_builder.rs"));
