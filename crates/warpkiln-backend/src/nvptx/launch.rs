//! What `#[kernel(…)]` and a kernel's parameter types say about its launches.

use std::collections::HashMap;
use warpkiln_abi::kernel::Bounds;

/// By the name of the kernel's entry.
pub type Launches = HashMap<String, Launch>;

pub struct Launch {
    pub bounds: Bounds,
    /// Positions among the entry's parameters.
    pub grid_constants: Vec<usize>,
    /// The positions of the pointers that are followed by their number of elements.
    pub slices: Vec<usize>,
}

impl Launch {
    /// Each of NVVM's annotations that is a number, with its value.
    pub fn annotations(&self) -> Vec<(String, u64)> {
        let Bounds { max_threads, min_blocks, max_registers, block, cluster, .. } = self.bounds;
        let mut annotations = vec![
            ("kernel".to_owned(), 1),
            ("maxntidx".into(), max_threads),
            ("minctasm".into(), min_blocks),
            ("maxnreg".into(), max_registers),
        ];
        for (name, sizes) in [("reqntid", block), ("cluster_dim_", cluster)] {
            annotations.extend("xyz".chars().map(|axis| format!("{name}{axis}")).zip(sizes));
        }
        annotations.retain(|&(_, value)| value != 0);
        annotations
    }
}
