//! Answers the threads that wait, and finds those that can never be answered.

use crate::{
    clocks::Clocks,
    position::{Position, volume},
    wait::{Answer, Request},
};
use cuda_std::executor::{Gathered, Group};
use std::rc::Rc;

/// Why a launch ended early.
pub enum Fault {
    Panic {
        message: String,
        place: Option<(String, u32, u32)>,
        position: Box<Position>,
    },
    /// Threads wait for others that will never come, or cannot start.
    Stuck(String),
    /// The result could depend on the threads' order, or on what shared memory held before.
    Race(String),
}

pub enum State {
    Ready(Answer),
    Waiting(Request),
    Ended,
}

pub struct Thread {
    pub position: Position,
    pub state: State,
}

/// Returns whether a barrier was passed. Fails if threads wait and none can go on.
pub fn answer(gang: &mut [Thread], clocks: &mut Clocks) -> Result<bool, Fault> {
    if !gang.iter().any(|thread| matches!(thread.state, State::Waiting(_))) {
        return Ok(false);
    }
    let (shape, mut has_passed) = (gang[0].position.shape, false);
    for cluster in gang.chunks_mut(volume(shape.block) * volume(shape.cluster)) {
        for block in cluster.chunks_mut(volume(shape.block)) {
            for warp in block.chunks_mut(32) {
                finish_meeting(warp)?;
                finish_gathers(warp, clocks);
            }
            has_passed |= finish_barrier(Group::Block, block, clocks)?;
        }
        has_passed |= finish_barrier(Group::Cluster, cluster, clocks)?;
    }
    has_passed |= finish_barrier(Group::Grid, gang, clocks)?;
    if gang.iter().any(|thread| matches!(thread.state, State::Ready(_))) {
        return Ok(has_passed);
    }
    let waiting = gang.iter().filter(|thread| matches!(thread.state, State::Waiting(_)));
    let mut places = Vec::from_iter(waiting.map(|thread| (thread.doing(), thread.position)));
    places.sort_by(|a, b| a.0.cmp(&b.0));
    places.dedup_by(|a, b| a.0 == b.0);
    let places = Vec::from_iter(places.into_iter().map(|(doing, name)| format!("{name} {doing}")));
    Err(Fault::Stuck(format!(
        "the threads wait for each other: {}\nhelp: let all threads of a warp or a block reach the same call, and every lane of a mask pass the same mask",
        places.join("; ")
    )))
}

/// Lanes that have ended are left for the call itself to find.
fn finish_meeting(warp: &mut [Thread]) -> Result<(), Fault> {
    let site = |thread: &Thread| match thread.state {
        State::Waiting(Request::Meet(site)) => Some(site),
        _ => None,
    };
    let Some(first) = warp.iter().find(|thread| site(thread).is_some()) else { return Ok(()) };
    if let Some(other) =
        warp.iter().find(|thread| site(thread).is_some_and(|own| Some(own) != site(first)))
    {
        return Err(apart("threads wait at different collective calls", first, other));
    }
    if !warp.iter().all(|thread| site(thread).is_some() || matches!(thread.state, State::Ended)) {
        return Ok(());
    }
    for thread in warp.iter_mut().filter(|thread| site(thread).is_some()) {
        thread.state = State::Ready(Answer::Votes(0));
    }
    Ok(())
}

fn apart(heading: &str, first: &Thread, other: &Thread) -> Fault {
    Fault::Stuck(format!(
        "{heading}: {} {}, but {} {}\n\
         help: let all of them reach the same one; a thread with no work skips the work, and does not return",
        first.position,
        first.doing(),
        other.position,
        other.doing()
    ))
}

fn finish_gathers(warp: &mut [Thread], clocks: &mut Clocks) {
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
            let present = warp.iter_mut().zip(values).filter(|(_, value)| value.is_some());
            clocks.gather(present.map(|(thread, _)| {
                thread.state = State::Ready(answer.clone());
                thread.position.index
            }));
        }
    }
}

fn finish_barrier(
    group: Group,
    threads: &mut [Thread],
    clocks: &mut Clocks,
) -> Result<bool, Fault> {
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
    let never_comes = |thread: &&Thread| {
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
    threads.iter_mut().for_each(|thread| thread.state = State::Ready(Answer::Votes(votes)));
    clocks.barrier(group, threads[0].position.index);
    Ok(true)
}

impl Thread {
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
