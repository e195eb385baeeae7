//! What a finished job says about its module.

use super::Diagnostic;
use serde::{Deserialize, Serialize};

/// The builder turns it into a [`Manifest`](warpkiln_abi::manifest::Manifest) for the host.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Contents {
    pub kernels: Vec<Item>,
    /// The `#[constant]` statics.
    pub constants: Vec<Item>,
    /// The paths of the statics that kernels may change.
    pub statics: Vec<String>,
    /// The functions of a [library](super::Options::library).
    pub exports: Vec<String>,
    /// Whether there are generic kernels, which only a [`Program`](super::Program) can have instances of.
    pub has_generic_kernels: bool,
    /// For a program, a hash of the code that its kernels reach.
    pub fingerprint: Option<u64>,
    pub warnings: Vec<Diagnostic>,
}

/// A kernel or a constant.
#[derive(Debug, Serialize, Deserialize)]
pub struct Item {
    /// Its [key](warpkiln_abi::symbols).
    pub key: String,
    /// Its name in the PTX.
    pub name: String,
    /// The hash of its type.
    pub layout: u64,
}
