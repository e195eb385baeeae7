//! Where a panicking kernel leaves its words for the host.

/// The room for a file's name, and for a message. Each ends in a NUL.
pub const TEXT_BYTES: usize = 1024;
/// The state in which the kernel leaves a record. It starts as 0, and other values are the host's own.
pub const WRITTEN: u32 = 1;

#[repr(C)]
pub struct Record {
    pub state: u32,
    pub line: u32,
    pub column: u32,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    pub file: [u8; TEXT_BYTES],
    pub message: [u8; TEXT_BYTES],
}
