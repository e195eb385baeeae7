//! What `#[kernel(…)]` and a kernel's parameter types say about its launches.

use std::collections::HashMap;

/// By the name of the kernel's entry.
pub type Launches = HashMap<String, Launch>;

/// Zero means that nothing was said.
#[derive(Default)]
pub struct Launch {
    pub max_threads: u64,
    pub min_blocks: u64,
    pub max_registers: u64,
    pub block: [u64; 3],
    pub cluster: [u64; 3],
    /// Positions among the entry's parameters.
    pub grid_constants: Vec<usize>,
}

impl Launch {
    /// `cuda_std::kernel_abi::Bounds` is the other side.
    pub fn from_words(words: &[u64]) -> Self {
        let &[max_threads, min_blocks, max_registers, x, y, z, i, j, k] = words else {
            return Self::default();
        };
        let (block, cluster, grid_constants) = ([x, y, z], [i, j, k], Vec::new());
        Self { max_threads, min_blocks, max_registers, block, cluster, grid_constants }
    }

    /// Each of NVVM's annotations that is a number, with its value.
    pub fn annotations(&self) -> Vec<(String, u64)> {
        let mut annotations = vec![
            ("kernel".to_owned(), 1),
            ("maxntidx".into(), self.max_threads),
            ("minctasm".into(), self.min_blocks),
            ("maxnreg".into(), self.max_registers),
        ];
        for (name, sizes) in [("reqntid", self.block), ("cluster_dim_", self.cluster)] {
            annotations.extend("xyz".chars().map(|axis| format!("{name}{axis}")).zip(sizes));
        }
        annotations.retain(|&(_, value)| value != 0);
        annotations
    }
}
