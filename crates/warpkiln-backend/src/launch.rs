//! What `#[kernel(…)]` and a kernel's parameter types say about its launches.

use crate::symbol;
use std::collections::HashMap;

/// Starts a comment in the PTX, which goes on with a kernel's name and [`Launch::layout`].
const LAYOUT_COMMENT: &str = "// layout of ";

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
    /// A hash of the parameters' layouts, which the host compares with its own.
    pub layout: u64,
    /// Positions among the entry's parameters.
    pub grid_constants: Vec<usize>,
}

impl Launch {
    /// `cuda_std::kernel_abi::Bounds` is the other side.
    pub fn from_words(words: &[u64]) -> Self {
        let &[max_threads, min_blocks, max_registers, x, y, z, i, j, k, layout] = words else {
            return Self::default();
        };
        let (block, cluster, grid_constants) = ([x, y, z], [i, j, k], Vec::new());
        Self { max_threads, min_blocks, max_registers, block, cluster, layout, grid_constants }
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

pub fn layout_comments(launches: &Launches) -> String {
    let line = |(entry, launch): (&String, &Launch)| {
        format!(
            "{LAYOUT_COMMENT}{} {}\n",
            entry.trim_start_matches(symbol::KERNEL_ENTRY),
            launch.layout
        )
    };
    let mut lines: Vec<_> = launches.iter().map(line).collect();
    lines.sort();
    lines.concat()
}

/// Each kernel of a module that Warpkiln made, with the hash of its parameters' layouts.
pub fn kernel_layouts(ptx: &str) -> impl Iterator<Item = (&str, u64)> {
    let comments =
        ptx.lines().filter_map(|line| line.strip_prefix(LAYOUT_COMMENT)?.split_once(' '));
    comments.filter_map(|(name, layout)| Some((name, layout.parse().ok()?)))
}
