//! A thread's side of waiting: it hands the scheduler a request, and goes on with the answer.

use super::POSITION;
use core::{mem::MaybeUninit, panic::Location, ptr};
use corosensei::Yielder;
use std::cell::Cell;

/// What each lane brought, which may have padding in it.
pub type Gathered = [Option<MaybeUninit<u64>>; 32];

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Group {
    Block,
    Cluster,
    Grid,
}

#[derive(Clone, Copy)]
pub enum Request {
    /// Nothing but that the other threads get a turn.
    Turn,
    Barrier {
        group: Group,
        vote: bool,
        place: &'static Location<'static>,
    },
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
}

/// Each thread calls this first.
pub fn start(yielder: &Yielder<Answer, Request>) {
    YIELDER.set(yielder);
}

#[track_caller]
fn ask(request: Request) -> Answer {
    super::position();
    let yielder = YIELDER.get();
    // SAFETY: there is a position, so a thread is running, and it set its own yielder when it last went on.
    let answer = unsafe { &*yielder }.suspend(request);
    YIELDER.set(yielder);
    answer
}

/// For a thread that may be polling. Outside a launch it does nothing.
pub fn let_others_run() {
    if POSITION.get().is_some() && !std::thread::panicking() {
        ask(Request::Turn);
    }
}

/// Returns how many of the group voted.
#[track_caller]
pub fn barrier(group: Group, vote: bool) -> u32 {
    match ask(Request::Barrier { group, vote, place: Location::caller() }) {
        Answer::Votes(count) => count,
        Answer::Gathered(_) => unreachable!("a barrier is answered with votes"),
    }
}

/// The values of the lanes in `mask` that have not ended.
#[track_caller]
pub fn gather(mask: u32, value: MaybeUninit<u64>) -> Gathered {
    let lane = crate::warp::lane_id();
    assert!(mask >> lane & 1 == 1, "lane {lane} is not in the mask {mask:#x} that it passes");
    match ask(Request::Gather { mask, value, place: Location::caller() }) {
        Answer::Gathered(values) => *values,
        Answer::Votes(_) => unreachable!("a gather is answered with values"),
    }
}
