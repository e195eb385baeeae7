//! Every kernel in the manual, as the crate `kernels` that its host code uses.

include!(concat!(env!("OUT_DIR"), "/snippets.rs"));
