//! The device side of the GPU tests.

#![no_std]
#![cfg_attr(target_os = "cuda", feature(asm_experimental_arch))]
// The host half of each test is the only caller, and states what it relies on.
#![allow(clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks)]

extern crate alloc;

pub mod cases;
pub mod debugging;
pub mod faults;
pub mod memory;
pub mod params;
pub mod threads;
