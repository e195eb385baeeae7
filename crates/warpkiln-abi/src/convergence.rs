//! How a barrier or a collective call makes sure that all threads have reached the same one.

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
}

impl Plan {
    /// As the marker returns it.
    pub const fn to_bits(self) -> u64 {
        self.number as u64
            | (self.warp_bits as u64) << 32
            | (self.block_bits as u64) << 40
            | (self.may_diverge as u64) << 48
    }

    /// The inverse of [`Self::to_bits`].
    #[inline(always)]
    pub const fn from_bits(bits: u64) -> Self {
        Self {
            number: bits as u32,
            warp_bits: (bits >> 32) as u8,
            block_bits: (bits >> 40) as u8,
            may_diverge: bits >> 48 != 0,
        }
    }
}
