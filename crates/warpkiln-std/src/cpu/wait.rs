//! A thread's side of waiting: it hands the scheduler a request, and goes on with the answer.

use super::POSITION;
use core::{any::TypeId, mem::MaybeUninit, panic::Location, ptr};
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

/// One barrier or collective call in the source, for one type of value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Site {
    pub place: &'static Location<'static>,
    call: TypeId,
}

impl Site {
    #[track_caller]
    pub fn of<Call: 'static>() -> Self {
        Self { place: Location::caller(), call: TypeId::of::<Call>() }
    }
}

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

#[track_caller]
fn ask(request: Request) -> Answer {
    super::position();
    // SAFETY: there is a position, so a thread is running, and it set its own yielder when it last went on.
    let yielder = unsafe { &*YIELDER.get() };
    let answer = yielder.suspend(request);
    start(yielder);
    answer
}

/// For a thread that may be polling. Outside a launch it does nothing.
pub fn let_others_run() {
    if POSITION.get().is_some() && !std::thread::panicking() {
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

#[track_caller]
pub fn meet_warp(site: Site) {
    ask(Request::Meet(site));
}

/// Returns how many of the group voted.
#[track_caller]
pub fn barrier(group: Group, site: Site, vote: bool) -> u32 {
    match ask(Request::Barrier { group, vote, site }) {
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
