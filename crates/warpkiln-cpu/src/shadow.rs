//! Shadow memory: the latest accesses to each part of one allocation, with which a new one may race.

use crate::clocks::Clocks;
use std::panic::Location;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Read,
    Write,
    AtomicLoad,
    AtomicStore,
    AtomicUpdate,
}

impl Kind {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::AtomicLoad => "atomically reads",
            Self::AtomicStore => "atomically writes",
            Self::AtomicUpdate => "atomically updates",
        }
    }

    fn reads(self) -> bool {
        !matches!(self, Self::Write | Self::AtomicStore)
    }

    fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::AtomicLoad)
    }

    fn is_atomic(self) -> bool {
        !matches!(self, Self::Read | Self::Write)
    }
}

#[derive(Clone, Copy)]
pub struct Access {
    pub kind: Kind,
    pub thread: usize,
    pub time: u32,
    pub place: &'static Location<'static>,
}

pub enum Finding {
    Race(Access),
    Unset,
}

/// The latest access of a kind, and the latest by another thread, preferably of another warp.
type Pair = [Option<Access>; 2];

#[derive(Clone, Copy, Default)]
struct Cell {
    write: Option<Access>,
    reads: Pair,
    updates: Pair,
}

/// A cell covers as many bytes as the narrowest access so far.
#[derive(Default)]
pub struct Shadow {
    cells: Vec<Cell>,
    cell_size: usize,
}

impl Shadow {
    /// `changes` is whether a write has other bytes than are there.
    pub fn record(
        &mut self,
        access: Access,
        (offset, size): (usize, usize),
        changes: bool,
        clocks: &Clocks,
    ) -> Option<Finding> {
        let widest = 1 << (offset | size).trailing_zeros();
        if widest < self.cell_size {
            let parts = self.cell_size / widest;
            self.cells =
                self.cells.iter().flat_map(|&cell| std::iter::repeat_n(cell, parts)).collect();
        }
        if widest < self.cell_size || self.cells.is_empty() {
            self.cell_size = widest;
        }
        let (start, end) = (offset / self.cell_size, (offset + size) / self.cell_size);
        if self.cells.len() < end {
            self.cells.resize(end, Cell::default());
        }
        let mut finding = None;
        for cell in &mut self.cells[start..end] {
            match cell.record(access, changes, clocks) {
                race @ Some(Finding::Race(_)) => return race,
                other => finding = finding.or(other),
            }
        }
        finding
    }
}

impl Cell {
    fn record(&mut self, access: Access, changes: bool, clocks: &Clocks) -> Option<Finding> {
        let Access { kind, thread, .. } = access;
        let races = |earlier: &Access| {
            (earlier.kind.writes() || kind.writes())
                && !(earlier.kind.is_atomic() && kind.is_atomic())
                && !clocks.orders(earlier.thread, earlier.time, thread)
        };
        // Threads may all write one value, such as a reduction's result.
        let is_repeat = kind == Kind::Write && !changes && self.write.as_ref().is_some_and(races);
        if !is_repeat {
            for earlier in
                [self.write, self.updates[0], self.updates[1], self.reads[0], self.reads[1]]
            {
                if let Some(earlier) = earlier.filter(races) {
                    return Some(Finding::Race(earlier));
                }
            }
        }
        let is_unset = self.write.is_none() && self.updates[0].is_none();
        match kind {
            Kind::Write => *self = Self { write: Some(access), ..Self::default() },
            Kind::Read | Kind::AtomicLoad => remember(&mut self.reads, access, clocks),
            Kind::AtomicStore | Kind::AtomicUpdate => remember(&mut self.updates, access, clocks),
        }
        (is_unset && kind.reads()).then_some(Finding::Unset)
    }
}

fn remember([latest, other]: &mut Pair, access: Access, clocks: &Clocks) {
    let Some(earlier) = latest.replace(access).filter(|earlier| earlier.thread != access.thread)
    else {
        return;
    };
    let is_far = |of: Access| clocks.warp_of(of.thread) != clocks.warp_of(access.thread);
    let matters = |of: Access| is_far(of) && !clocks.orders(of.thread, of.time, access.thread);
    if is_far(earlier) || !other.is_some_and(matters) {
        *other = Some(earlier);
    }
}
