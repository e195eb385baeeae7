//! Where a thread is in its block and in the grid. `thread`, `block` and `grid` export this beside their barriers,
//! which need it too.

pub mod in_block;
pub mod in_grid;
pub mod registers;
pub mod stride;
