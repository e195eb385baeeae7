//! What a gang's threads share, and the checks on their accesses.

use crate::{
    clocks::Clocks,
    memory::{Allocation, Constants, SharedMemory},
    position::{Position, volume},
    shadow::{Access, Finding},
};
use std::{
    cell::RefCell,
    collections::HashMap,
    panic::Location,
    rc::Rc,
    sync::{Arc, Mutex, PoisonError},
};
use warpkiln_abi::kernel::Shape;

/// What all gangs of a launch share.
pub struct Common {
    pub shape: Shape,
    pub constants: Constants,
    pub finds_races: bool,
    /// By address. Only the gang that has the turn uses it.
    pub scattered: Mutex<HashMap<usize, Scattered>>,
}

pub struct Scattered {
    gang: usize,
    access: Access,
    digest: u64,
}

pub struct Watch {
    pub common: Arc<Common>,
    /// The gang's number, which is its first cluster's.
    pub gang: usize,
    pub blocks: Vec<SharedMemory>,
    pub clocks: Clocks,
    pub has_turn: bool,
    pub wants_turn: bool,
    pub polling: Polling,
    pub race: Option<String>,
    /// It waits for the next barrier, since a write before that makes it a race, with two lines to show.
    pub unset_read: Option<String>,
}

/// The signs of a spin loop.
#[derive(Default)]
pub struct Polling {
    /// The first thread to poll in this round, and where.
    pub first: Option<(Position, &'static Location<'static>)>,
    /// The atomics' values when they were last read. `None` until the gang has polled for a while.
    pub seen: Option<HashMap<usize, u64>>,
    pub has_seen_news: bool,
}

std::thread_local! {
    pub static WATCH: RefCell<Option<Rc<RefCell<Watch>>>> = const { RefCell::new(None) };
}

/// With that of the gang that is running.
pub fn with<T>(work: impl FnOnce(&mut Watch) -> T) -> T {
    WATCH.with_borrow(|watch| work(&mut watch.as_ref().expect("a thread is running").borrow_mut()))
}

impl Watch {
    pub fn new(common: Arc<Common>, gang: usize, blocks: usize) -> Self {
        let Shape { block, cluster, is_cooperative, .. } = common.shape;
        Self {
            common,
            gang,
            blocks: (0..blocks).map(|_| SharedMemory::default()).collect(),
            clocks: Clocks::new(volume(block), volume(cluster), blocks),
            has_turn: is_cooperative,
            wants_turn: false,
            polling: Polling::default(),
            race: None,
            unset_read: None,
        }
    }

    pub fn block_of(&self, thread: usize) -> usize {
        thread / volume(self.common.shape.block)
    }

    fn describe(
        &self,
        gang: usize,
        Access { kind, thread, place, .. }: Access,
        what: &str,
    ) -> String {
        format!(
            "{} {} {what} at {place}",
            Position::in_gang(self.common.shape, gang, thread),
            kind.verb()
        )
    }

    /// Returns whether the address is in the thread's shared memory.
    pub fn check_shared(
        &mut self,
        access: Access,
        address: usize,
        size: usize,
        written: Option<&[u8]>,
    ) -> bool {
        let block = self.block_of(access.thread);
        let Some(Allocation { start, shadow, .. }) = self.blocks[block].at(address) else {
            return false;
        };
        let Some(shadow) = shadow.as_mut().filter(|_| self.common.finds_races) else { return true };
        // SAFETY: the bytes are this block's, and only whole plain values have been written to them.
        let present =
            unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(address), size) };
        let offset = address - *start;
        match shadow.record(access, (offset, size), written != Some(present), &self.clocks) {
            Some(Finding::Race(earlier)) => {
                self.race = Some(format!(
                    "threads race on shared memory: {}, and {}\nhelp: put `thread::sync_threads()` between the two, or use `as_atomics`",
                    self.describe(self.gang, earlier, &format!("element {}", offset / size)),
                    self.describe(self.gang, access, "it")
                ))
            }
            Some(Finding::Unset) if self.unset_read.is_none() => {
                self.unset_read = Some(format!(
                    "shared memory is read before anything has set it: {}\nhelp: set it first, as with `fill`, and then call `thread::sync_threads()`",
                    self.describe(self.gang, access, &format!("element {}", offset / size))
                ))
            }
            _ => {}
        }
        true
    }

    pub fn check_scatter(&mut self, access: Access, address: usize, digest: u64) {
        let mut all = self.common.scattered.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(earlier) = all.insert(address, Scattered { gang: self.gang, access, digest })
        else {
            return;
        };
        let is_ordered = match earlier.gang == self.gang {
            true => self.clocks.orders(earlier.access.thread, earlier.access.time, access.thread),
            false => self.clocks.has_acquired(access.thread),
        };
        if earlier.digest != digest && !is_ordered {
            self.race = Some(format!(
                "threads race on an output: {}, and {}\nhelp: give each element one writer, or use atomics",
                self.describe(earlier.gang, earlier.access, "an element"),
                self.describe(self.gang, access, "another value to it")
            ));
        }
    }
}
