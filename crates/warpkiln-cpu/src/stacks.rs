//! The threads' stacks, each above a guard page.
//!
//! Linux allows a process about 65,000 mappings, and a guard page makes two of a stack. So in a large cooperative
//! launch, the later stacks are guarded only while their thread runs.

use corosensei::stack::{Stack, StackPointer};
use std::{io, ptr};

/// Address space only, until it is used. Unoptimised code needs far more than a GPU's thread has.
const STACK_BYTES: usize = 2 << 20;
/// The largest page that Linux uses.
const GUARD_BYTES: usize = 64 << 10;
/// For all host threads together.
pub const ALWAYS_GUARDED: usize = 16 << 10;

#[derive(Clone, Copy)]
pub struct ThreadStack {
    start: usize,
    is_always_guarded: bool,
}

// SAFETY: the memory is the stack's own until `Stacks` is dropped, after every thread, and `run_on` guards it.
unsafe impl Stack for ThreadStack {
    fn base(&self) -> StackPointer {
        self.limit().saturating_add(STACK_BYTES)
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.start).expect("no mapping is at 0")
    }
}

impl ThreadStack {
    /// Calls `switch`, which runs this stack's thread for a turn.
    pub fn run_on<T>(self, switch: impl FnOnce() -> T) -> io::Result<T> {
        if self.is_always_guarded {
            return Ok(switch());
        }
        self.protect_guard(libc::PROT_NONE)?;
        let outcome = switch();
        self.protect_guard(libc::PROT_READ | libc::PROT_WRITE).map(|()| outcome)
    }

    fn protect_guard(self, access: i32) -> io::Result<()> {
        // SAFETY: those are the lowest pages of this stack, which hold nothing.
        let status = unsafe { libc::mprotect(self.start as _, GUARD_BYTES, access) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

pub struct Stacks {
    always_guarded: usize,
    all: Vec<ThreadStack>,
    free: Vec<ThreadStack>,
}

impl Stacks {
    /// For one of so many host threads.
    pub fn new(workers: usize) -> Self {
        Self { always_guarded: ALWAYS_GUARDED / workers, all: Vec::new(), free: Vec::new() }
    }

    pub fn take(&mut self) -> io::Result<ThreadStack> {
        if let Some(stack) = self.free.pop() {
            return Ok(stack);
        }
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping, wherever the kernel chooses. A huge page would make all of it resident.
        let start = unsafe {
            let start = libc::mmap(ptr::null_mut(), STACK_BYTES, access, kind, -1, 0);
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            libc::madvise(start, STACK_BYTES, libc::MADV_NOHUGEPAGE);
            start.expose_provenance()
        };
        let stack = ThreadStack { start, is_always_guarded: self.all.len() < self.always_guarded };
        self.all.push(stack);
        if stack.is_always_guarded {
            stack.protect_guard(libc::PROT_NONE)?;
        }
        Ok(stack)
    }

    pub fn give_back(&mut self, stack: ThreadStack) {
        self.free.push(stack);
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        for stack in &self.all {
            // SAFETY: `take` mapped it, and its thread is gone.
            unsafe { libc::munmap(stack.start as _, STACK_BYTES) };
        }
    }
}
