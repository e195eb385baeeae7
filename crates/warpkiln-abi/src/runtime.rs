//! The memory through which a running module and the host talk.

/// The stack that the driver gives each thread unless it is told otherwise, in bytes.
pub const DEFAULT_STACK_BYTES: u64 = 1024;
/// Likewise the heap, which all threads share.
pub const DEFAULT_HEAP_BYTES: u64 = 8 << 20;

/// A static of each module that recurses, calls through pointers, allocates or prints.
///
/// The back end writes what the module needs. The `warpkiln` crate provides that when the module is loaded,
/// and writes the rest. Under any other loader, the rest keeps the values that the back end assumed.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Runtime {
    /// The first word in every version.
    pub version: u64,
    /// The stack limit that it needs. 0 if the driver can work that out.
    pub stack_wanted: u64,
    /// The heap that it needs, if the builder was told.
    pub heap_wanted: u64,
    /// Or else the heap that it wants for each thread that the GPU can run at once.
    pub heap_wanted_per_thread: u64,
    /// 1 if it prints.
    pub prints: u64,
    /// The context's stack limit.
    pub stack_limit: u64,
    /// The size of the context's heap.
    pub heap_limit: u64,
    /// The GPU's address of a [`PrintQueue`], or 0 to print through the driver.
    pub print_queue: u64,
}

impl Runtime {
    /// Its bytes, in the GPU's order.
    pub const fn to_bytes(self) -> [u8; size_of::<Self>()] {
        // SAFETY: it is `repr(C)` with no padding, and every supported host is little-endian too.
        unsafe { core::mem::transmute(self) }
    }
}

/// How much of a stack `limit` the guards let a thread use. The rest covers errors in the back end's estimates
/// of frames, whose true sizes only ptxas knows.
#[inline(always)]
pub const fn usable_stack(limit: u64) -> u64 {
    limit - limit / 8
}

/// The smallest limit of which `bytes` are [usable](usable_stack).
pub const fn limit_for_stack(bytes: u64) -> u64 {
    (bytes * 8).div_ceil(7)
}

/// A place in the source, in a static that the back end makes.
#[repr(C, packed)]
pub struct Site {
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1.
    pub column: u32,
    /// The first byte of the file's name, which goes on to a NUL.
    pub file: u8,
}

/// The room for a file's name, and for a message. Each ends in a NUL.
pub const TEXT_BYTES: usize = 1024;

/// Where a panicking kernel leaves its message. It is in the host's memory, which outlives the context.
#[repr(C)]
pub struct PanicRecord {
    /// It starts as 0, and the kernel sets it to [`Self::WRITTEN`] last. Other values are the host's own.
    pub state: u32,
    /// The line of the panic.
    pub line: u32,
    /// Its column.
    pub column: u32,
    /// The block's position in the grid.
    pub block: [u32; 3],
    /// The thread's position in the block.
    pub thread: [u32; 3],
    /// Its file.
    pub file: [u8; TEXT_BYTES],
    /// Its message.
    pub message: [u8; TEXT_BYTES],
}

impl PanicRecord {
    /// The state in which the kernel leaves it.
    pub const WRITTEN: u32 = 1;
}

/// A ring in the host's memory, which the host empties while kernels fill it.
///
/// A thread takes the next ticket, counted from 0, and waits until `printed` is less than [`Self::SLOTS`] behind
/// it. It fills the slot `ticket % SLOTS`, and sets that slot's `turn` last.
#[repr(C)]
pub struct PrintQueue {
    /// How many tickets the host has finished with.
    pub printed: u64,
    /// The text.
    pub slots: [PrintSlot; Self::SLOTS],
}

impl PrintQueue {
    /// The length of the ring.
    pub const SLOTS: usize = 8192;
}

/// One piece of text.
#[repr(C)]
pub struct PrintSlot {
    /// One more than the ticket that filled it last.
    pub turn: u64,
    /// The piece.
    pub text: PrintText,
}

/// Text that comes out in one piece.
#[repr(C, align(8))]
pub struct PrintText {
    /// How many of the bytes are set.
    pub length: u8,
    /// UTF-8, but for a character that is split between two pieces.
    pub bytes: [u8; u8::MAX as usize],
}
