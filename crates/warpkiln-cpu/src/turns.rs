//! The order in which gangs may touch what other gangs see. It does not depend on how many cores there are.
//!
//! The *turn* is the first unfinished gang's. A gang that spins *steps aside*, so that the later ones get theirs, as
//! far as a GPU would have room for them. Those that have stepped aside then go round and round.

use crate::requests::Fault;
use std::{
    collections::{BTreeSet, VecDeque},
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

/// Time alone would not do, since a debugger may have stopped the program.
const FEWEST_IDLE_TURNS: usize = 1000;

pub struct Turns {
    queue: Mutex<Queue>,
    changed: Condvar,
}

struct Queue {
    to_start: std::ops::Range<usize>,
    /// Those that have started, and have never stepped aside.
    fresh: BTreeSet<usize>,
    aside: VecDeque<usize>,
    most_aside: usize,
    /// Since when, and for how many turns, nothing has changed.
    idle: Option<(Instant, usize)>,
    waiters: usize,
    fault: Option<Fault>,
}

pub enum Step {
    Start(usize),
    /// That gang has the turn.
    Resume(usize),
}

impl Queue {
    fn has_room(&self) -> bool {
        self.aside.len() < self.most_aside
    }

    fn holder(&self) -> Option<usize> {
        let fresh = self.fresh.first().copied().or(self.to_start.clone().next());
        fresh.filter(|_| self.has_room()).or(self.aside.front().copied())
    }

    fn remove(&mut self, gang: usize) {
        if !self.fresh.remove(&gang) {
            self.aside.pop_front();
        }
    }
}

impl Turns {
    pub fn new(gangs: usize, most_aside: usize) -> Self {
        let (fresh, aside, idle, waiters, fault) = Default::default();
        let queue = Queue { to_start: 0..gangs, fresh, aside, most_aside, idle, waiters, fault };
        Self { queue: Mutex::new(queue), changed: Condvar::new() }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, change: impl FnOnce(&mut Queue) -> T) -> T {
        let mut queue = self.queue();
        if queue.waiters > 0 {
            self.changed.notify_all();
        }
        change(&mut queue)
    }

    /// Waits for a host thread's next work. `last` is the latest of its gangs that wait for the turn.
    pub fn next(&self, is_own: impl Fn(usize) -> bool, last: Option<usize>) -> Option<Step> {
        let mut queue = self.queue();
        while queue.fault.is_none() && (last.is_some() || !queue.to_start.is_empty()) {
            if let Some(holder) = queue.holder().filter(|&holder| is_own(holder)) {
                return Some(Step::Resume(holder));
            }
            if queue.has_room()
                && last.is_none_or(|last| !queue.fresh.contains(&last))
                && let Some(gang) = queue.to_start.next()
            {
                queue.fresh.insert(gang);
                return Some(Step::Start(gang));
            }
            queue.waiters += 1;
            queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
            queue.waiters -= 1;
        }
        None
    }

    pub fn finish(&self, gang: usize) {
        self.change(|queue| {
            queue.remove(gang);
            queue.idle = None;
        })
    }

    /// Gives up the turn, unless every gang has been idle for `patience`. Returns whether it did.
    pub fn step_aside(&self, gang: usize, made_progress: bool, patience: Duration) -> bool {
        self.change(|queue| {
            let (since, turns) =
                queue.idle.filter(|_| !made_progress).unwrap_or((Instant::now(), 0));
            if turns > FEWEST_IDLE_TURNS.max(2 * queue.aside.len()) && since.elapsed() > patience {
                return false;
            }
            queue.idle = Some((since, turns + 1));
            queue.remove(gang);
            queue.aside.push_back(gang);
            true
        })
    }

    pub fn fail(&self, fault: Fault) {
        self.change(|queue| _ = queue.fault.get_or_insert(fault))
    }

    pub fn has_failed(&self) -> bool {
        self.queue().fault.is_some()
    }

    pub fn outcome(self) -> Result<(), Fault> {
        self.queue().fault.take().map_or(Ok(()), Err)
    }
}
