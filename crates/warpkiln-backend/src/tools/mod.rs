//! NVIDIA's compiler, assembler and maths library.

pub mod libdevice;
pub mod nvvm;
pub mod ptxas;
