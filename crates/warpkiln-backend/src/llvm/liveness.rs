//! Makes the use of an erased value a panic, where LLVM's C API would read freed memory.
//!
//! A lifetime could not do it, since a pass erases one instruction while it holds on to others. So each handle
//! records when it was made, and this file records when values were, or may have been, destroyed.

use std::{cell::RefCell, collections::HashMap};

/// What can destroy a value, from the least that it takes to the most.
#[derive(Clone, Copy)]
pub(super) enum Lifespan {
    /// A constant that names a global. LLVM makes it anew when that is replaced.
    Expression,
    /// A global, an argument, a block or an instruction, which a module pass may erase.
    Module,
    /// A number, or another constant that the context keeps.
    Context,
}

/// When a handle was made.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    time: u32,
    lifespan: Lifespan,
}

#[derive(Default)]
struct History {
    now: u32,
    /// For each lifespan, the last time at which all such values may have been destroyed.
    swept: [u32; 3],
    /// When each single value was destroyed, by its address. A later one may have the same address.
    erased: HashMap<usize, u32>,
}

thread_local! {
    static HISTORY: RefCell<History> = RefCell::default();
}

impl Stamp {
    pub fn now(lifespan: Lifespan) -> Self {
        Self { time: HISTORY.with_borrow(|history| history.now), lifespan }
    }

    #[track_caller]
    pub fn assert_live(self, address: usize) {
        let is_live = HISTORY.with_borrow(|history| {
            self.time == history.now
                || self.time >= history.swept[self.lifespan as usize]
                    && history.erased.get(&address).is_none_or(|&erased| self.time >= erased)
        });
        assert!(
            is_live,
            "a value was used after it was erased, or after passes that may have erased it"
        );
    }
}

/// The value at this address has just been destroyed.
pub(super) fn erased(address: usize) {
    HISTORY.with_borrow_mut(|history| {
        history.now = history.now.strict_add(1);
        history.erased.insert(address, history.now);
    });
}

/// Any value with this lifespan, or a shorter one, may just have been destroyed.
pub(super) fn sweep(lifespan: Lifespan) {
    HISTORY.with_borrow_mut(|history| {
        history.now = history.now.strict_add(1);
        history.swept[..=lifespan as usize].fill(history.now);
        if matches!(lifespan, Lifespan::Module) {
            history.erased.clear();
        }
    });
}
