//! The driver's status codes.

use std::fmt;
use warpkiln_driver::Driver;

/// A status of the driver's other than success. It prints as the driver's own description, and its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DriverError(pub(crate) u32);

impl DriverError {
    pub(crate) const OUT_OF_MEMORY: Self = Self(2);
    pub(crate) const NO_DEVICE: Self = Self(100);
    pub(crate) const INVALID_IMAGE: Self = Self(200);
    pub(crate) const INVALID_PTX: Self = Self(218);
    pub(crate) const OPERATING_SYSTEM: Self = Self(304);
    pub(crate) const NOT_FOUND: Self = Self(500);
    pub(crate) const NOT_READY: Self = Self(600);
    pub(crate) const ILLEGAL_ADDRESS: Self = Self(700);
    pub(crate) const LAUNCH_OUT_OF_RESOURCES: Self = Self(701);
    pub(crate) const ASSERT: Self = Self(710);
    pub(crate) const HOST_MEMORY_ALREADY_REGISTERED: Self = Self(712);
    pub(crate) const HARDWARE_STACK_ERROR: Self = Self(714);
    pub(crate) const ILLEGAL_INSTRUCTION: Self = Self(715);
    pub(crate) const MISALIGNED_ADDRESS: Self = Self(716);
    pub(crate) const INVALID_ADDRESS_SPACE: Self = Self(717);
    pub(crate) const LAUNCH_FAILED: Self = Self(719);
    pub(crate) const COOPERATIVE_LAUNCH_TOO_LARGE: Self = Self(720);
    pub(crate) const NOT_SUPPORTED: Self = Self(801);
    pub(crate) const INVALID_CLUSTER_SIZE: Self = Self(912);
    pub(crate) const UNKNOWN: Self = Self(999);

    /// Its `CUresult`, as a number.
    pub fn code(self) -> u32 {
        self.0
    }

    /// Whether it is a kernel's fault, which every later call in the context returns too.
    pub(crate) fn is_lasting(self) -> bool {
        matches!(self.0, 700 | 702 | 710 | 714..=719)
    }
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Driver::get() {
            Ok(driver) => write!(f, "{} (CUDA error {})", driver.describe(self.0), self.0),
            Err(missing) => missing.fmt(f),
        }
    }
}

impl fmt::Debug for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for DriverError {}
