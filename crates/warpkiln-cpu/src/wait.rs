//! A thread's side of waiting: it hands the scheduler a request, and goes on with the answer.

use crate::position::position;
use corosensei::Yielder;
use cuda_std::executor::{Gathered, Group, Site};
use std::{cell::Cell, mem::MaybeUninit, panic::Location, ptr};

#[derive(Clone, Copy)]
pub enum Request {
    /// Nothing but that the other threads get a turn.
    Turn,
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
    /// The running thread's atomic operations in this turn.
    static POLLS: Cell<u32> = const { Cell::new(0) };
}

/// Each thread calls this at the start of each turn.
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
        ask(Request::Turn);
    }
}

/// Any atomic operation may be part of a spin lock. Most threads make only a few, and need not pause for those.
pub fn poll() {
    const POLLS_IN_A_TURN: u32 = 16;
    if POLLS.replace(POLLS.get().saturating_add(1)) >= POLLS_IN_A_TURN {
        let_others_run();
    }
}
