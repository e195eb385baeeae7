//! Which of a gang's accesses happen before which, by a logical clock that each synchronisation advances.
//!
//! Barriers are followed exactly. A release orders what came before it with any later acquire, of whichever atomic. That
//! can miss a race, and never invents one.

use cuda_std::executor::Group;
use std::sync::atomic::Ordering;

/// When something last happened, or 0.
#[derive(Clone, Copy, Default)]
struct Stamps {
    /// For a block or a cluster, its barrier. For a thread, `sync_warp`.
    synced: u32,
    /// For a thread, a call with other lanes, which may turn out to be a `sync_warp`.
    gathered: u32,
    released: u32,
    acquired: u32,
}

/// Threads are numbered through the gang, block after block.
pub struct Clocks {
    pub now: u32,
    block_size: usize,
    cluster_size: usize,
    threads: Vec<Stamps>,
    blocks: Vec<Stamps>,
    clusters: Vec<u32>,
    grid: u32,
}

impl Clocks {
    pub fn new(block_size: usize, cluster_size: usize, blocks: usize) -> Self {
        Self {
            now: 0,
            block_size,
            cluster_size,
            threads: vec![Stamps::default(); blocks * block_size],
            blocks: vec![Stamps::default(); blocks],
            clusters: vec![0; blocks / cluster_size],
            grid: 0,
        }
    }

    fn tick(&mut self) -> u32 {
        self.now += 1;
        self.now
    }

    /// `thread` is any of the group.
    pub fn barrier(&mut self, group: Group, thread: usize) {
        let (now, block) = (self.tick(), thread / self.block_size);
        match group {
            Group::Block => self.blocks[block].synced = now,
            Group::Cluster => self.clusters[block / self.cluster_size] = now,
            Group::Grid => self.grid = now,
        }
    }

    pub fn gather(&mut self, threads: impl Iterator<Item = usize>) {
        let now = self.tick();
        threads.for_each(|thread| self.threads[thread].gathered = now);
    }

    pub fn sync_warp(&mut self, thread: usize) {
        self.threads[thread].synced = self.threads[thread].gathered;
    }

    pub fn fence(&mut self, thread: usize, order: Ordering) {
        if order == Ordering::Relaxed {
            return;
        }
        let now = self.tick();
        for stamps in [&mut self.threads[thread], &mut self.blocks[thread / self.block_size]] {
            if order != Ordering::Acquire {
                stamps.released = now;
            }
            if order != Ordering::Release {
                stamps.acquired = now;
            }
        }
    }

    /// Whether the thread may have been told that another gang is done.
    pub fn has_acquired(&self, thread: usize) -> bool {
        self.blocks[thread / self.block_size].acquired != 0
    }

    /// Its first thread.
    pub fn warp_of(&self, thread: usize) -> usize {
        thread - thread % self.block_size % 32
    }

    /// Whether what `earlier` did at `time` happens before what `later` does now.
    pub fn orders(&self, earlier: usize, time: u32, later: usize) -> bool {
        let (from, to) = (earlier / self.block_size, later / self.block_size);
        if earlier == later || from == to && self.blocks[to].synced > time || self.grid > time {
            return true;
        }
        let cluster = to / self.cluster_size;
        if from / self.cluster_size == cluster && self.clusters[cluster] > time {
            return true;
        } else if from != to {
            return self.blocks[from].released > time && self.blocks[to].acquired > time;
        }
        let (first, second) = (self.threads[earlier], self.threads[later]);
        if self.warp_of(earlier) == self.warp_of(later) && first.gathered.min(second.synced) > time
        {
            return true;
        }
        // After `sync_warp`, one lane can release or acquire for the others.
        let acting = |own: Stamps| if own.synced > time { self.blocks[to] } else { own };
        acting(first).released > time && acting(second).acquired > time
    }
}
