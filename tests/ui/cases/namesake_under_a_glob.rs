pub mod grid {
    pub const CELLS: u32 = 8;
}

pub mod kernels {
    use crate::*;
    use cuda_std::*;

    #[kernel]
    pub fn cells(out: &mut u32) {
        *out = grid::CELLS;
    }
}
//@ error: `grid` is ambiguous[\s\S]*help: `cuda_std` has that name too.*Import your own by name
