//! How a barrier or a collective call makes sure that all threads have reached the same one.

/// Which threads make a call together, or have the same value. A value with no level may differ in each thread.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub enum Level {
    /// The lanes of a warp.
    Warp,
    /// The threads of a block.
    Block,
    /// The threads of a cluster of blocks.
    Cluster,
    /// All threads of the launch.
    Grid,
}

impl Level {
    /// From the narrowest, and so by number.
    pub const ALL: [Self; 4] = [Self::Warp, Self::Block, Self::Cluster, Self::Grid];
}

/// What the back end decides for one call. Where it proves that threads stay together, nothing is checked.
///
/// Otherwise it numbers a kernel's calls, and the threads compare their numbers bit by bit.
#[derive(Clone, Copy, Default)]
pub struct Plan {
    /// This call's number.
    pub number: u32,
    /// How many bits of it the lanes of a warp compare.
    pub warp_bits: u8,
    /// How many the threads of a block compare.
    pub block_bits: u8,
    /// Whether threads may arrive by different paths, which PTX's aligned barriers do not allow.
    pub may_diverge: bool,
    /// Whether the blocks of a cluster compare the whole number.
    pub compares_in_cluster: bool,
    /// How many bits the blocks of the grid compare. With 0 they need not.
    pub grid_bits: u8,
    /// Whether it is proved that no thread of the warp or the block has returned before.
    pub has_all_threads: bool,
    /// Whether a barrier lies between this call and each earlier one of its type, with which it shares memory.
    pub is_memory_free: bool,
}

impl Plan {
    /// As the marker returns it.
    pub const fn to_bits(self) -> u64 {
        self.number as u64
            | (self.warp_bits as u64) << 32
            | (self.block_bits as u64) << 40
            | (self.grid_bits as u64) << 48
            | (self.may_diverge as u64) << 56
            | (self.has_all_threads as u64) << 57
            | (self.is_memory_free as u64) << 58
            | (self.compares_in_cluster as u64) << 59
    }

    /// The inverse of [`Self::to_bits`].
    #[inline(always)]
    pub const fn from_bits(bits: u64) -> Self {
        Self {
            number: bits as u32,
            warp_bits: (bits >> 32) as u8,
            block_bits: (bits >> 40) as u8,
            grid_bits: (bits >> 48) as u8,
            may_diverge: bits >> 56 & 1 != 0,
            has_all_threads: bits >> 57 & 1 != 0,
            is_memory_free: bits >> 58 & 1 != 0,
            compares_in_cluster: bits >> 59 & 1 != 0,
        }
    }
}
