//! The kernels, and all of the algorithms' `unsafe` code. Every function that this module exports is safe, whatever
//! its closures return.

// Each group uses only the groups above it.

mod lanes;
mod target;
mod tuning;

mod source;

mod tile;

mod look_back;

mod collect;
mod histogram;
mod merge;
mod reduce;
mod select;

mod digits;

mod radix;
mod scan;
mod segments;

pub use collect::{collect, scatter};
pub use histogram::histogram;
pub use merge::merge_sort;
pub use radix::{radix_sort, radix_sort_by_key, radix_sort_by_keys_of, radix_sort_pairs};
pub use reduce::reduce;
pub use scan::{reduce_by_key, reduce_by_key_into, scan};
pub use segments::{segment_starts, segmented_reduce};
pub use select::{filter, filter_into, partition, partition_into};
pub use source::{Adjacent, Bits, Counting, Enumerate, Map, Source, Zip};
pub use target::{New, Target, ToHost, duplicate};
pub use tuning::{LARGEST_MERGED, LARGEST_RADIX_VALUE};
