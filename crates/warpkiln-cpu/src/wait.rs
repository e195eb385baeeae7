//! A thread's side of waiting: it hands the scheduler a request, and goes on with the answer.

use crate::position::position;
use corosensei::Yielder;
use cuda_std::executor::{Gathered, Group, Site};
use std::{cell::Cell, mem::MaybeUninit, panic::Location, ptr};

#[derive(Clone, Copy)]
pub enum Request {
    /// Nothing but that the other threads run first.
    Yield,
    /// The end of the launch, since this thread has raced with another.
    Stop,
    Barrier {
        group: Group,
        vote: bool,
        site: Site,
    },
    /// The start of a call that the whole warp makes.
    Meet(Site),
    Gather {
        mask: u32,
        value: MaybeUninit<u64>,
        place: &'static Location<'static>,
    },
}

#[derive(Clone)]
pub enum Answer {
    Votes(u32),
    Gathered(std::rc::Rc<Gathered>),
}

std::thread_local! {
    static YIELDER: Cell<*const Yielder<Answer, Request>> = const { Cell::new(ptr::null()) };
    /// What the running thread has done since it last waited, as [`poll`] counts.
    static POLLS: Cell<u32> = const { Cell::new(0) };
}

/// Each thread calls this whenever it goes on.
pub fn start(yielder: &Yielder<Answer, Request>) {
    YIELDER.set(yielder);
    POLLS.set(0);
}

pub fn ask(request: Request) -> Answer {
    position();
    // SAFETY: there is a position, so a thread is running, and it set its own yielder when it last went on.
    let yielder = unsafe { &*YIELDER.get() };
    let answer = yielder.suspend(request);
    start(yielder);
    answer
}

/// For a thread that may be polling.
pub fn let_others_run() {
    if !std::thread::panicking() {
        ask(Request::Yield);
    }
}

/// Any read may be part of a spin lock. Most threads make only a few, and need not pause for those. So this lets the
/// others run on one call in `every`.
pub fn poll(every: u32) {
    const WHOLE: u32 = 1 << 16;
    if POLLS.replace(POLLS.get().saturating_add(WHOLE / every)) >= WHOLE {
        let_others_run();
    }
}
