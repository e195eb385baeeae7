//! Shares a launch's gangs among host threads.

use crate::{
    gang::{self, Gang, Stop, Template},
    memory::{self, Constants},
    position::{POSITION, volume},
    requests::Fault,
    stacks::{ALWAYS_GUARDED, Stacks},
    statics::ModuleStatics,
    turns::{Step, Turns},
    watch::Common,
};
use cuda_std::cpu_settings::CpuSettings;
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::Duration,
};
use warpkiln_abi::kernel::Shape;

/// The most threads that run at once, and the most blocks. An H100 has about twice as many.
const RESIDENT: (u32, u32) = (128 << 10, 2048);
/// Fewer are not worth a host thread.
const THREADS_FOR_A_WORKER: usize = 256;

/// How many blocks of so many threads run at once, and so the largest cooperative grid.
pub fn resident_blocks(threads: u32) -> u32 {
    (RESIDENT.0 / threads).min(RESIDENT.1)
}

/// Calls `kernel` once for each thread of the launch.
pub fn run(
    shape: Shape,
    settings: CpuSettings,
    constants: Constants,
    statics: &mut ModuleStatics,
    kernel: &(dyn Fn() + Sync),
) -> Result<(), Fault> {
    // The statics are the whole process's.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    assert!(POSITION.get().is_none(), "a kernel cannot launch another");
    let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    gang::record_places_of_panics();
    let common =
        Common { shape, constants, finds_races: settings.finds_races, scattered: Mutex::default() };
    // SAFETY: every gang is dropped before this returns, so none outlives the borrow. The lock keeps other launches
    // away from the placed statics, and outside one those have no meaning.
    let template = unsafe {
        Template {
            common: Arc::new(common),
            kernel: std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(kernel),
            blocks: volume(if shape.is_cooperative { shape.grid } else { shape.cluster }),
            shared: memory::placed_statics(false),
            locals: memory::placed_statics(true),
        }
    };
    let (gangs, threads) =
        (volume(shape.grid) / template.blocks, template.blocks * volume(shape.block));
    let most = [
        settings.threads,
        gangs,
        gangs.saturating_mul(threads) / THREADS_FOR_A_WORKER,
        ALWAYS_GUARDED / threads,
    ];
    // Nothing keeps the uses of a static in order, and a placed one has room for one copy at a time.
    let has_statics =
        [&statics.0, &template.shared, &template.locals].iter().any(|copies| !copies.is_empty());
    let workers = if has_statics { 1 } else { most.into_iter().min().unwrap_or(0).max(1) };
    let resident = resident_blocks(volume(shape.block) as u32) as usize / template.blocks;
    let turns = Turns::new(gangs, resident.max(1));

    statics.0.swap();
    thread::scope(|scope| {
        let work = || work(&template, &turns, Stacks::new(workers), settings.patience);
        for _ in 1..workers {
            // The others do its share, if the system has no more threads.
            _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work()
    });
    statics.0.swap();
    turns.outcome()
}

fn work(template: &Template, turns: &Turns, mut stacks: Stacks, patience: Duration) {
    let mut waiting = BTreeMap::<usize, Gang>::new();
    while let Some(step) =
        turns.next(|gang| waiting.contains_key(&gang), waiting.keys().next_back().copied())
    {
        let (number, mut gang, has_turn) = match step {
            Step::Start(number) => (number, Gang::new(template, number), false),
            Step::Resume(number) => (number, waiting.remove(&number).expect("it is ours"), true),
        };
        match gang.run(has_turn, &mut stacks, turns) {
            Stop::Ended => turns.finish(number),
            Stop::Failed(fault) => turns.fail(fault),
            Stop::Spins { made_progress, thread, place } if !turns.step_aside(number, made_progress, patience) => {
                turns.fail(Fault::Stuck(format!(
                    "{thread} spins at {place}, and nothing has changed for {patience:?}\n\
                     help: let some thread set what it waits for; if the loop does end, give `Device::cpu_with` more `patience`"
                )))
            }
            Stop::Spins { .. } | Stop::NeedsTurn => _ = waiting.insert(number, gang),
        }
    }
}
