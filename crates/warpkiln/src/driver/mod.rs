//! Modules, launches and waits, on the driver's own handles. The GPU back end and `on_cust` are both built on this.

pub mod finished;
pub mod launch;
pub mod module;
pub mod tensor_map;
