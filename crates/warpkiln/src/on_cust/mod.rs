//! What `cust` lacks, in its own terms. The GPU back end is built on this, and `raw` exports a part of it.

pub mod finished;
pub mod launch;
pub mod module;
pub mod tensor_map;
