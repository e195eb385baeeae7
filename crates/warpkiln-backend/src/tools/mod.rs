//! NVIDIA's compiler, linker, assembler and maths library.

pub mod libdevice;
pub mod nvjitlink;
pub mod nvvm;
pub mod ptxas;
