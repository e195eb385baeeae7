//! CUDA C++ to link with the kernels.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Cpp {
    pub libnvjitlink: PathBuf,
    pub inputs: Vec<CppInput>,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct CppInput {
    /// As the user wrote it.
    pub name: String,
    /// LTOIR, or a fatbin or an object that holds some.
    pub file: PathBuf,
    /// Of that file, so that the job's own hash changes with it.
    pub digest: String,
}
