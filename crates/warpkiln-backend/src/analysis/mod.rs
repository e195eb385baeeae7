//! Facts about a module that more than one pass needs. Nothing here changes it.

pub mod panic_paths;
pub mod stack;
pub mod uniformity;
