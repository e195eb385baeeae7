//! The passes on libnvvm's output.

pub mod check;
pub mod debug_data;
pub mod descriptors;
pub mod frames;
pub mod latches;
pub mod register_limits;
pub mod repairs;
pub mod stack_alignment;
pub mod unset_registers;
pub mod variable_order;
pub mod wide_addresses;
