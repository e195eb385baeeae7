//! Runs a gang in rounds, in each of which every thread that is ready runs until it has to wait.

use crate::{
    hooks::Hooks,
    position::{POSITION, Position, volume},
    requests::{self, Fault, State, Thread},
    stacks::{Stacks, ThreadStack},
    statics::Copies,
    turns::Turns,
    wait::{self, Answer, Request},
    watch::{Common, Polling, WATCH, Watch},
};
use corosensei::{Coroutine, CoroutineResult};
use cuda_std::executor;
use std::{
    cell::{Cell, RefCell},
    panic::{self, AssertUnwindSafe, Location},
    rc::Rc,
    sync::{Arc, Once},
};

/// After so many rounds of polling in which nothing changes, the threads may be waiting for a later gang.
const IDLE_ROUNDS: u32 = 8;
/// They may be so even if they change something as they poll.
const BUSY_ROUNDS: u32 = 2000;

type Fiber = Coroutine<Answer, Request, (), ThreadStack>;

/// What each gang starts from.
pub struct Template {
    pub common: Arc<Common>,
    pub kernel: &'static (dyn Fn() + Sync),
    pub blocks: usize,
    pub shared: Copies,
    pub locals: Copies,
}

pub struct Gang {
    kernel: &'static (dyn Fn() + Sync),
    threads: Vec<Thread>,
    /// For each thread, its coroutine once it has run, and its local statics.
    fibers: Vec<(Option<(Fiber, ThreadStack)>, Copies)>,
    /// Each block's statics.
    shared: Vec<Copies>,
    watch: Rc<RefCell<Watch>>,
    /// It waits for the turn, so that a launch with several reports the same one every time.
    fault: Option<Fault>,
}

/// Why a gang has stopped running.
pub enum Stop {
    Ended,
    NeedsTurn,
    /// It has the turn, and that thread polls there.
    Spins {
        made_progress: bool,
        thread: Position,
        place: &'static Location<'static>,
    },
    Failed(Fault),
}

std::thread_local! {
    static PANIC_PLACE: Cell<Option<(String, u32, u32)>> = const { Cell::new(None) };
}

/// A panic's payload does not have its place. The earlier hook still runs, and prints it.
pub fn record_places_of_panics() {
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

impl Gang {
    pub fn new(template: &Template, number: usize) -> Self {
        let Template { common, kernel, blocks, shared, locals } = template;
        let thread = |index| Thread {
            position: Position::in_gang(common.shape, number, index),
            state: State::Ready(Answer::Votes(0)),
        };
        let threads = Vec::from_iter((0..blocks * volume(common.shape.block)).map(thread));
        Self {
            kernel: *kernel,
            fibers: threads.iter().map(|_| (None, locals.clone())).collect(),
            threads,
            shared: vec![shared.clone(); *blocks],
            watch: Rc::new(RefCell::new(Watch::new(common.clone(), number, *blocks))),
            fault: None,
        }
    }

    pub fn run(&mut self, has_turn: bool, stacks: &mut Stacks, turns: &Turns) -> Stop {
        self.watch.borrow_mut().has_turn |= has_turn;
        WATCH.set(Some(self.watch.clone()));
        let outcome = self.fault.take().map_or_else(|| self.run_rounds(stacks, turns), Err);
        WATCH.set(None);
        let mut watch = self.watch.borrow_mut();
        // An unset value is the likely cause of a panic or a hang that follows it.
        let stop = match (outcome, watch.unset_read.take()) {
            (Err(race @ Fault::Race(_)), _) => Err(race),
            (Ok(Stop::NeedsTurn), unset) => {
                watch.unset_read = unset;
                Ok(Stop::NeedsTurn)
            }
            (_, Some(unset)) => Err(Fault::Race(unset)),
            (outcome, None) => outcome,
        };
        stop.unwrap_or_else(|fault| match watch.has_turn {
            true => Stop::Failed(fault),
            false => {
                self.fault = Some(fault);
                Stop::NeedsTurn
            }
        })
    }

    fn run_rounds(&mut self, stacks: &mut Stacks, turns: &Turns) -> Result<Stop, Fault> {
        let (mut idle, mut busy, mut made_progress) = (0, 0, false);
        loop {
            let has_one_ended = self.run_round(stacks)?;
            let watch = &mut *self.watch.borrow_mut();
            if requests::answer(&mut self.threads, &mut watch.clocks)?
                && let Some(unset) = watch.unset_read.take()
            {
                return Err(Fault::Race(unset));
            }
            if self.threads.iter().all(|thread| matches!(thread.state, State::Ended)) {
                return Ok(Stop::Ended);
            } else if watch.wants_turn && !watch.has_turn || turns.has_failed() {
                return Ok(Stop::NeedsTurn);
            } else if has_one_ended {
                (idle, busy, made_progress, watch.polling) = (0, 0, true, Polling::default());
            }
            let Some((thread, place)) = watch.polling.first.take() else { continue };
            let has_seen_news = std::mem::take(&mut watch.polling.has_seen_news);
            (idle, busy) = (if has_seen_news { 0 } else { idle + 1 }, busy + 1);
            made_progress |= has_seen_news;
            watch.polling.seen.get_or_insert_default();
            if idle > IDLE_ROUNDS || busy > BUSY_ROUNDS {
                return Ok(if watch.has_turn {
                    Stop::Spins { made_progress, thread, place }
                } else {
                    Stop::NeedsTurn
                });
            }
        }
    }

    /// Returns whether a thread ended.
    fn run_round(&mut self, stacks: &mut Stacks) -> Result<bool, Fault> {
        let (size, mut has_one_ended) = (self.threads.len() / self.shared.len(), false);
        for block in 0..self.shared.len() {
            self.shared[block].swap();
            let outcome = (block * size..(block + 1) * size).try_for_each(|index| {
                self.run_thread(index, stacks).map(|ended| has_one_ended |= ended)
            });
            self.shared[block].swap();
            outcome?;
        }
        Ok(has_one_ended)
    }

    /// Returns whether it ended now.
    fn run_thread(&mut self, index: usize, stacks: &mut Stacks) -> Result<bool, Fault> {
        let (thread, (started, locals)) = (&mut self.threads[index], &mut self.fibers[index]);
        let State::Ready(answer) = &thread.state else { return Ok(false) };
        let (answer, kernel) = (answer.clone(), self.kernel);
        let no_stack = |cause| {
            Fault::Stuck(format!(
                "cannot reserve a thread's stack: {cause}\nhelp: use smaller blocks"
            ))
        };
        let (mut fiber, stack) = match started.take() {
            Some(started) => started,
            None => {
                let stack = stacks.take().map_err(no_stack)?;
                let fiber = Coroutine::with_stack(stack, move |yielder, _| {
                    wait::start(yielder);
                    kernel();
                });
                (fiber, stack)
            }
        };
        locals.swap();
        set_running(Some(thread.position));
        let outcome =
            stack.run_on(|| panic::catch_unwind(AssertUnwindSafe(|| fiber.resume(answer))));
        set_running(None);
        locals.swap();
        match outcome.map_err(no_stack)? {
            Ok(CoroutineResult::Yield(request)) => {
                *started = Some((fiber, stack));
                match request {
                    Request::Yield => {}
                    Request::Stop => {
                        return Err(Fault::Race(
                            self.watch.borrow_mut().race.take().unwrap_or_default(),
                        ));
                    }
                    _ => thread.state = State::Waiting(request),
                }
                Ok(false)
            }
            Ok(CoroutineResult::Return(())) => {
                thread.state = State::Ended;
                stacks.give_back(fiber.into_stack());
                Ok(true)
            }
            Err(payload) => {
                let text = payload.downcast_ref::<&str>().map(ToString::to_string);
                let message = text.or_else(|| payload.downcast_ref().cloned()).unwrap_or_default();
                Err(Fault::Panic {
                    message,
                    place: PANIC_PLACE.take(),
                    position: thread.position.into(),
                })
            }
        }
    }
}

fn set_running(thread: Option<Position>) {
    POSITION.set(thread);
    // SAFETY: this crate's memory and its scheduler do as the trait says.
    unsafe { executor::set_current(thread.map(|_| &Hooks as _)) };
}
