//! Keeps the uses of a buffer or a module in the order of the calls, on whichever streams they are.
//!
//! All work goes through [`Stream::submit`], with a claim on each thing that it uses. A claim that conflicts with
//! another stream's makes this stream wait for that one, on the device. Reads do not conflict with each other.

use crate::{
    backend::{Backend, Marker, Replay},
    error::{Error, Result, require},
    runtime::{faults, lock},
};
use std::{
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread::{self, ThreadId},
};

pub struct Stream {
    pub backend: Arc<dyn Backend>,
    id: u64,
    /// It is locked from a claim until the work is in the stream, and never while another stream's is.
    capture: Mutex<Option<Capture>>,
}

/// A capture that is under way, or that a graph has come of.
pub struct Capture {
    owner: ThreadId,
    /// The end of the work before it, which nothing can mark during it.
    start: Arc<dyn Marker>,
    pub claims: Vec<Claim>,
    /// What was dropped during it, which another library's launches may have used.
    retired: Vec<Retired>,
}

/// A buffer's memory, or a module.
pub trait Resource: Send + Sync {
    fn uses(&self) -> &Uses;
}

#[derive(Clone)]
pub struct Claim {
    pub resource: Arc<dyn Resource>,
    pub writes: bool,
}

/// The work on a resource that may not have ended.
#[derive(Default)]
pub struct Uses(Mutex<History>);

#[derive(Default)]
struct History {
    /// The latest write, and each stream's latest read since.
    uses: Vec<Use>,
    count: u64,
    /// Whether each use marks its own end, so that a wait for it covers no later work.
    marks_ends: bool,
    /// How many borrows the host has of pinned memory, and whether one may write.
    lent: (usize, bool),
}

#[derive(Clone)]
struct Use {
    stream: Arc<Stream>,
    number: u64,
    writes: bool,
    end: Option<Arc<dyn Marker>>,
    /// The streams that have been made to wait for it.
    awaited_by: Vec<u64>,
}

impl Use {
    fn end(&self) -> Result<Arc<dyn Marker>> {
        self.end.clone().map_or_else(|| self.stream.mark(), Ok)
    }
}

impl Uses {
    /// For memory that the host waits for.
    pub fn marking_ends() -> Self {
        Self(Mutex::new(History { marks_ends: true, ..History::default() }))
    }

    /// Waits until the host may read it, or write it. Until [`Self::take_back`], no graph that conflicts can start.
    pub fn lend(&self, writes: bool) -> Result<()> {
        let mut history = lock(&self.0);
        history.lent = if writes { (1, true) } else { (history.lent.0 + 1, false) };
        let conflicts =
            Vec::from_iter(history.uses.iter().filter(|other| other.writes || writes).cloned());
        drop(history);
        conflicts
            .iter()
            .try_for_each(|other| other.end()?.synchronize())
            .inspect_err(|_| self.take_back())
    }

    pub fn take_back(&self) {
        lock(&self.0).lent.0 -= 1;
    }
}

/// Why work cannot go into the stream yet.
enum Obstacle {
    Use(Use),
    Host,
}

impl Claim {
    /// Returns whether the use should mark its end.
    fn make(&self, stream: &Arc<Stream>, is_replay: bool) -> Result<bool, Obstacle> {
        let history = &mut *lock(&self.resource.uses().0);
        // Any other work borrows the memory itself, so a count that it finds is of a guard that was forgotten.
        if is_replay && history.lent.0 > 0 && (history.lent.1 || self.writes) {
            return Err(Obstacle::Host);
        }
        let is_own = |other: &Use| other.stream.id == stream.id;
        let conflicts = |other: &&Use| {
            !is_own(other)
                && (other.writes || self.writes)
                && !other.awaited_by.contains(&stream.id)
        };
        if let Some(other) = history.uses.iter().find(conflicts) {
            history.marks_ends |= self.writes;
            return Err(Obstacle::Use(other.clone()));
        }
        // In the usual case it repeats the latest use, whose share in the stream then costs no atomics.
        let repeated = history.uses.pop_if(|last| is_own(last) && last.writes == self.writes);
        history.uses.retain(|other| !self.writes && (other.writes || !is_own(other)));
        history.count += 1;
        let stream = repeated.map_or_else(|| stream.clone(), |last| last.stream);
        let (number, writes) = (history.count, self.writes);
        history.uses.push(Use { stream, number, writes, end: None, awaited_by: Vec::new() });
        Ok(history.marks_ends)
    }

    fn update(&self, is_wanted: impl Fn(&Use) -> bool, change: impl FnOnce(&mut Use)) {
        lock(&self.resource.uses().0).uses.iter_mut().rfind(|other| is_wanted(other)).map(change);
    }
}

/// What work is, for a stream that may be capturing.
#[derive(Clone, Copy, PartialEq)]
pub enum Work<'a> {
    /// A graph can hold it. The text is what it does, and to which kernel.
    Recordable(&'a str, &'a str),
    /// A graph cannot.
    Immediate(&'a str),
    Replay,
}

impl Stream {
    pub fn new(backend: Arc<dyn Backend>) -> Arc<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self { backend, id: COUNT.fetch_add(1, Relaxed), capture: Mutex::default() })
    }

    pub fn is_capturing(&self) -> bool {
        lock(&self.capture).is_some()
    }

    /// The end of the work so far.
    fn mark(&self) -> Result<Arc<dyn Marker>> {
        match &*lock(&self.capture) {
            Some(capture) => Ok(capture.start.clone()),
            None => self.backend.clone().record(false),
        }
    }

    fn admit(&self, work: Work) -> Result<MutexGuard<'_, Option<Capture>>> {
        let capture = lock(&self.capture);
        if let Some(Capture { owner, .. }) = &*capture {
            let doing = match work {
                Work::Immediate(doing) | Work::Recordable(doing, _) => doing,
                Work::Replay => "replay a graph",
            };
            let Work::Recordable(_, kernel) = work else {
                return Err(Error::Misuse(format!(
                    "cannot {doing} while the device is capturing\nhelp: do that before `capture` or after it; a capture takes only launches, copies and new buffers"
                )));
            };
            // It could neither run now, since the stream is capturing, nor become a part of someone else's graph.
            require!(
                *owner == thread::current().id(),
                "cannot {doing}{} while another thread is capturing on this device\nhelp: give each thread a stream of its own, with `new_stream`",
                if kernel.is_empty() { String::new() } else { format!(" `{kernel}`") }
            );
        }
        Ok(capture)
    }

    /// Calls `start`, which puts the work into the stream, once that has been made to wait for what conflicts.
    pub fn submit<T>(
        self: &Arc<Self>,
        work: Work,
        claims: &[Claim],
        start: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let (_capture, marks_end) = self.make_way(work, claims)?;
        let started = start()?;
        if marks_end {
            self.mark_end(claims)?;
        }
        Ok(started)
    }

    /// Returns the lock to start the work under, and whether an event must follow it. This is apart from `submit`
    /// because each crate of a program compiles every instance of that, three times.
    fn make_way(
        self: &Arc<Self>,
        work: Work,
        claims: &[Claim],
    ) -> Result<(MutexGuard<'_, Option<Capture>>, bool)> {
        'again: loop {
            let mut capture = self.admit(work)?;
            if let Some(recording) = &mut *capture {
                recording.claims.extend_from_slice(claims);
                return Ok((capture, false));
            }
            let mut marks_end = false;
            for claim in claims {
                match claim.make(self, work == Work::Replay) {
                    Ok(marks) => marks_end |= marks,
                    Err(Obstacle::Host) => {
                        return Err(Error::Misuse(
                            "cannot replay a graph while the host is using its pinned memory\nhelp: first drop what `read` or `write` returned".into(),
                        ));
                    }
                    Err(Obstacle::Use(other)) => {
                        drop(capture);
                        let end = other.end()?;
                        let capture = self.admit(work)?;
                        if capture.is_none() {
                            self.backend.wait(&*end)?;
                            claim.update(
                                |own| own.number == other.number,
                                |own| own.awaited_by.push(self.id),
                            );
                        }
                        continue 'again;
                    }
                }
            }
            return Ok((capture, marks_end));
        }
    }

    fn mark_end(&self, claims: &[Claim]) -> Result<()> {
        let end = self.backend.clone().record(false)?;
        for claim in claims {
            claim.update(|own| own.stream.id == self.id, |own| own.end = Some(end.clone()));
        }
        Ok(())
    }

    /// The uses of what this stream's work so far may have written. A capture needs a claim in place of that.
    pub fn has_written(self: &Arc<Self>) -> Uses {
        let write = Use {
            stream: self.clone(),
            number: 1,
            writes: true,
            end: None,
            awaited_by: Vec::new(),
        };
        // With room for a read, which is often next.
        let mut uses = Vec::with_capacity(2);
        uses.push(write);
        Uses(Mutex::new(History { uses, count: 1, ..History::default() }))
    }

    /// Whether no other stream has used it since this one wrote it.
    pub fn is_alone_in(&self, uses: &mut Uses) -> bool {
        uses.0
            .get_mut()
            .is_ok_and(|history| history.uses.iter().all(|each| each.stream.id == self.id))
    }

    /// Calls `free` once this stream has been made to wait for all other uses. A capture puts that off.
    pub fn retire(
        self: &Arc<Self>,
        uses: &mut Uses,
        free: impl FnOnce(&dyn Backend) + Send + Sync + 'static,
    ) {
        let uses = std::mem::take(&mut lock(&uses.0).uses);
        let others = uses.iter().filter(|other| other.stream.id != self.id);
        // After a fault the memory is left to the context.
        if let Ok(ends) = faults::in_drop(|| others.map(Use::end).collect()) {
            drop(Retired { stream: self.clone(), ends, free: Some(Box::new(free)) })
        }
    }

    pub fn begin_capture(&self) -> Result<()> {
        let mut capture = lock(&self.capture);
        require!(
            capture.is_none(),
            "a capture cannot start within another\nhelp: capture the inner launches directly"
        );
        let start = self.backend.clone().record(false)?;
        self.backend.begin_capture()?;
        *capture = Some(Capture {
            owner: thread::current().id(),
            start,
            claims: Vec::new(),
            retired: Vec::new(),
        });
        Ok(())
    }

    pub fn end_capture(&self) -> Result<(Replay, Capture)> {
        let mut capture = lock(&self.capture);
        let (replay, ended) = (self.backend.clone().end_capture(), capture.take());
        // Dropping a buffer or a module takes the lock.
        drop(capture);
        Ok((replay?, ended.expect("it has begun")))
    }
}

type Free = Box<dyn FnOnce(&dyn Backend) + Send + Sync>;

/// Something that is freed as this is dropped.
struct Retired {
    stream: Arc<Stream>,
    ends: Vec<Arc<dyn Marker>>,
    free: Option<Free>,
}

impl Drop for Retired {
    fn drop(&mut self) {
        let (Stream { backend, capture, .. }, ends) =
            (&*self.stream, std::mem::take(&mut self.ends));
        match (&mut *lock(capture), self.free.take()) {
            (Some(capture), free) => {
                capture.retired.push(Self { stream: self.stream.clone(), ends, free })
            }
            (None, Some(free))
                if faults::in_drop(|| ends.iter().all(|end| backend.wait(&**end).is_ok())) =>
            {
                free(&**backend)
            }
            (None, free) => std::mem::forget(free),
        }
    }
}
