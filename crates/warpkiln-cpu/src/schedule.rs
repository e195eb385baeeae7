//! Takes the threads in turn, answers their requests, and finds those that can never be answered.

use crate::{
    hooks::Hooks,
    memory::{self, Constants},
    position::{POSITION, Position, at_rank, volume},
    stacks::{Stacks, ThreadStack},
    statics::{Copies, ModuleStatics},
    wait::{self, Answer, Request},
};
use corosensei::{Coroutine, CoroutineResult};
use cuda_std::executor::{self, Gathered, Group};
use std::{
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    rc::Rc,
    sync::{Mutex, Once, PoisonError},
};
use warpkiln_abi::kernel::Shape;

/// The most threads that run at once, and the most blocks. An H100 has about twice as many.
const RESIDENT: (u32, u32) = (128 << 10, 2048);
/// After this many turns with nothing but polling, the threads may be waiting for a later block.
const PATIENCE: u32 = 100;

/// Why a launch ended early.
pub enum Fault {
    Panic {
        message: String,
        place: Option<(String, u32, u32)>,
        position: Position,
    },
    /// Threads wait for others that will never come, or cannot start.
    Stuck(String),
}

type Fiber = Coroutine<Answer, Request, (), ThreadStack>;

enum State {
    Ready(Answer),
    Waiting(Request),
    Ended,
}

struct Thread {
    position: Position,
    state: State,
    /// Made when the thread first runs.
    fiber: Option<(Fiber, ThreadStack)>,
    locals: Copies,
}

struct Block {
    threads: Vec<Thread>,
    shared: Copies,
}

struct Scheduler {
    kernel: &'static dyn Fn(),
    stacks: Stacks,
}

std::thread_local! {
    static PANIC_PLACE: Cell<Option<(String, u32, u32)>> = const { Cell::new(None) };
}

/// How many blocks of so many threads run at once, and so the largest cooperative grid.
pub fn resident_blocks(threads: u32) -> u32 {
    (RESIDENT.0 / threads).min(RESIDENT.1)
}

/// Calls `kernel` once for each thread of the launch.
pub fn run(
    shape: Shape,
    constants: Constants,
    statics: &mut ModuleStatics,
    kernel: &dyn Fn(),
) -> Result<(), Fault> {
    // The statics are the whole process's.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    assert!(POSITION.get().is_none(), "a kernel cannot launch another");
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    record_places_of_panics();
    memory::reset(constants);
    // SAFETY: every fiber is dropped before `run_all` returns, so none outlives the borrow.
    let kernel = unsafe { std::mem::transmute::<&dyn Fn(), &'static dyn Fn()>(kernel) };
    statics.0.swap();
    let outcome = Scheduler { kernel, stacks: Stacks::default() }.run_all(shape);
    statics.0.swap();
    memory::reset(Constants::default());
    outcome
}

/// A panic's payload does not have its place. The earlier hook still runs, and prints it.
fn record_places_of_panics() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if POSITION.get().is_some() {
                PANIC_PLACE
                    .set(info.location().map(|at| (at.file().into(), at.line(), at.column())));
            }
            earlier(info);
        }));
    });
}

impl Scheduler {
    fn run_all(mut self, shape: Shape) -> Result<(), Fault> {
        // SAFETY: the lock keeps other launches away, and outside one these statics have no meaning.
        let (shared, locals) =
            unsafe { (memory::placed_statics(false), memory::placed_statics(true)) };
        let clusters = [0, 1, 2].map(|axis| shape.grid[axis] / shape.cluster[axis]);
        let make_block = |cluster: [u32; 3], rank| {
            let within = at_rank(rank, shape.cluster);
            let block = [0, 1, 2].map(|axis| cluster[axis] * shape.cluster[axis] + within[axis]);
            let thread = |rank| Thread {
                position: Position { shape, block, thread: at_rank(rank, shape.block) },
                state: State::Ready(Answer::Votes(0)),
                fiber: None,
                locals: locals.clone(),
            };
            Block {
                threads: (0..volume(shape.block)).map(thread).collect(),
                shared: shared.clone(),
            }
        };
        let mut to_come = (0..volume(clusters)).map(|cluster| -> Vec<_> {
            (0..volume(shape.cluster))
                .map(|rank| make_block(at_rank(cluster, clusters), rank))
                .collect()
        });

        let most_clusters =
            resident_blocks(volume(shape.block) as u32) as usize / volume(shape.cluster);
        let (mut resident, mut idle_turns) = (Vec::<Vec<Block>>::new(), 0);
        if shape.is_cooperative {
            resident.extend(&mut to_come);
        }
        loop {
            if resident.is_empty() || idle_turns > PATIENCE {
                // Twice as many each time, since every turn goes through all of them.
                let room = most_clusters
                    .saturating_sub(resident.len())
                    .min(resident.len())
                    .max(resident.is_empty().into());
                resident.extend(to_come.by_ref().take(room));
                idle_turns = 0;
            }
            if resident.is_empty() {
                return Ok(());
            }
            for block in resident.iter_mut().flatten() {
                self.give_turns(block)?;
            }
            idle_turns =
                if answer_requests(&mut resident)? { 0 } else { idle_turns.saturating_add(1) };
            let has_ended = |cluster: &mut Vec<Block>| {
                threads_of(cluster).all(|thread| matches!(thread.state, State::Ended))
            };
            if !shape.is_cooperative || resident.iter_mut().all(has_ended) {
                for block in resident.extract_if(.., has_ended).flatten() {
                    memory::free_blocks(|own| own == block.threads[0].position.block);
                }
            }
        }
    }

    fn give_turns(&mut self, block: &mut Block) -> Result<(), Fault> {
        block.shared.swap();
        let outcome = block.threads.iter_mut().try_for_each(|thread| self.give_turn(thread));
        block.shared.swap();
        outcome
    }

    fn give_turn(&mut self, thread: &mut Thread) -> Result<(), Fault> {
        let State::Ready(answer) = &thread.state else { return Ok(()) };
        let (answer, kernel) = (answer.clone(), self.kernel);
        let no_stack = |cause| {
            Fault::Stuck(format!(
                "cannot reserve a thread's stack: {cause}\nhelp: use smaller blocks"
            ))
        };
        let (mut fiber, stack) = match thread.fiber.take() {
            Some(started) => started,
            None => {
                let stack = self.stacks.take().map_err(no_stack)?;
                let fiber = Coroutine::with_stack(stack, move |yielder, _| {
                    wait::start(yielder);
                    kernel();
                });
                (fiber, stack)
            }
        };
        thread.locals.swap();
        set_running(Some(thread.position));
        let outcome =
            stack.run_on(|| panic::catch_unwind(AssertUnwindSafe(|| fiber.resume(answer))));
        set_running(None);
        thread.locals.swap();
        match outcome.map_err(no_stack)? {
            Ok(CoroutineResult::Yield(Request::Turn)) => thread.fiber = Some((fiber, stack)),
            Ok(CoroutineResult::Yield(request)) => {
                (thread.state, thread.fiber) = (State::Waiting(request), Some((fiber, stack)))
            }
            Ok(CoroutineResult::Return(())) => {
                thread.state = State::Ended;
                self.stacks.give_back(fiber.into_stack());
            }
            Err(payload) => {
                let text = payload.downcast_ref::<&str>().map(ToString::to_string);
                let message = text.or_else(|| payload.downcast_ref().cloned()).unwrap_or_default();
                return Err(Fault::Panic {
                    message,
                    place: PANIC_PLACE.take(),
                    position: thread.position,
                });
            }
        }
        Ok(())
    }
}

fn set_running(thread: Option<Position>) {
    POSITION.set(thread);
    // SAFETY: this crate's memory and its scheduler do as the trait says.
    unsafe { executor::set_current(thread.map(|_| &Hooks as _)) };
}

fn threads_of(blocks: &mut [Block]) -> impl Iterator<Item = &mut Thread> {
    blocks.iter_mut().flat_map(|block| &mut block.threads)
}

/// Returns whether any was answered. Fails if threads wait and none can go on.
fn answer_requests(resident: &mut [Vec<Block>]) -> Result<bool, Fault> {
    let mut has_answered = false;
    for cluster in resident.iter_mut() {
        for block in cluster.iter_mut() {
            for warp in block.threads.chunks_mut(32) {
                has_answered |= finish_meeting(warp)? | finish_gathers(warp);
            }
            has_answered |= finish_barrier(Group::Block, block.threads.iter_mut().collect())?;
        }
        has_answered |= finish_barrier(Group::Cluster, threads_of(cluster).collect())?;
    }
    let all: Vec<_> = resident.iter_mut().flat_map(|cluster| threads_of(cluster)).collect();
    let is_ready = all.iter().any(|thread| matches!(thread.state, State::Ready(_)));
    let waiting = all.iter().filter(|thread| matches!(thread.state, State::Waiting(_)));
    let mut places: Vec<_> =
        waiting.filter(|_| !is_ready).map(|thread| (thread.doing(), thread.name())).collect();
    has_answered |= finish_barrier(Group::Grid, all)?;
    if has_answered || places.is_empty() {
        return Ok(has_answered);
    }
    places.sort_by(|a, b| a.0.cmp(&b.0));
    places.dedup_by(|a, b| a.0 == b.0);
    let places: Vec<_> =
        places.into_iter().map(|(doing, name)| format!("{name} {doing}")).collect();
    Err(Fault::Stuck(format!(
        "the threads wait for each other: {}\nhelp: let all threads of a warp or a block reach the same call, and every lane of a mask pass the same mask",
        places.join("; ")
    )))
}

/// Lanes that have ended are left for the call itself to find.
fn finish_meeting(warp: &mut [Thread]) -> Result<bool, Fault> {
    let site = |thread: &Thread| match thread.state {
        State::Waiting(Request::Meet(site)) => Some(site),
        _ => None,
    };
    let Some(first) = warp.iter().find(|thread| site(thread).is_some()) else { return Ok(false) };
    if let Some(other) =
        warp.iter().find(|thread| site(thread).is_some_and(|own| Some(own) != site(first)))
    {
        return Err(apart("threads wait at different collective calls", first, other));
    }
    if !warp.iter().all(|thread| site(thread).is_some() || matches!(thread.state, State::Ended)) {
        return Ok(false);
    }
    for thread in warp.iter_mut().filter(|thread| site(thread).is_some()) {
        thread.state = State::Ready(Answer::Votes(0));
    }
    Ok(true)
}

fn apart(heading: &str, first: &Thread, other: &Thread) -> Fault {
    Fault::Stuck(format!(
        "{heading}: {} {}, but {} {}\n\
         help: let all of them reach the same one; a thread with no work skips the work, and does not return",
        first.name(),
        first.doing(),
        other.name(),
        other.doing()
    ))
}

fn finish_gathers(warp: &mut [Thread]) -> bool {
    let mut has_answered = false;
    for first in 0..warp.len() {
        let State::Waiting(Request::Gather { mask, .. }) = warp[first].state else { continue };
        let mut values: Gathered = [None; 32];
        let is_complete =
            (0..warp.len()).filter(|lane| mask >> lane & 1 == 1).all(|lane| {
                match warp[lane].state {
                    State::Waiting(Request::Gather { mask: own, value, .. }) if own == mask => {
                        values[lane].replace(value).is_none()
                    }
                    ref other => matches!(other, State::Ended),
                }
            });
        if is_complete {
            let answer = Answer::Gathered(Rc::new(values));
            for (thread, _) in warp.iter_mut().zip(values).filter(|(_, value)| value.is_some()) {
                thread.state = State::Ready(answer.clone());
            }
            has_answered = true;
        }
    }
    has_answered
}

fn finish_barrier(group: Group, threads: Vec<&mut Thread>) -> Result<bool, Fault> {
    let at_barrier = |thread: &Thread| match thread.state {
        State::Waiting(Request::Barrier { group: own, vote, site }) if own == group => {
            Some((site, vote))
        }
        _ => None,
    };
    let Some((first, (site, _))) =
        threads.iter().find_map(|thread| Some(thread).zip(at_barrier(thread)))
    else {
        return Ok(false);
    };
    let never_comes = |thread: &&&mut Thread| {
        matches!(thread.state, State::Ended)
            || at_barrier(thread).is_some_and(|(own, _)| own != site)
    };
    if let Some(absent) = threads.iter().find(never_comes) {
        return Err(apart("only some threads reach a barrier", first, absent));
    }
    let Some(votes) = threads.iter().map(|thread| Some(u32::from(at_barrier(thread)?.1))).sum()
    else {
        return Ok(false);
    };
    threads.into_iter().for_each(|thread| thread.state = State::Ready(Answer::Votes(votes)));
    Ok(true)
}

impl Thread {
    fn name(&self) -> String {
        format!("thread {:?} of block {:?}", self.position.thread, self.position.block)
    }

    fn doing(&self) -> String {
        match self.state {
            State::Waiting(Request::Barrier { site, .. } | Request::Meet(site)) => {
                format!("waits at {}", site.place)
            }
            State::Waiting(Request::Gather { mask, place, .. }) => {
                format!("waits for the lanes {mask:#x} at {place}")
            }
            _ => "has ended".into(),
        }
    }
}
