//! In a fast path, tests only the lowest and the highest of several indices that are checked together.
//!
//! ```text
//! i - n < len && i - 1 < len && i + 1 < len && i + n < len        n <= i && i + n < len
//! ```

use super::{
    checks::{Test, all_of},
    intervals::Intervals,
    symbolic_ranges::SymbolicRanges,
};
use crate::{
    llvm::{Builder, Value},
    nvptx::launch::Launches,
};

const FEWEST_TERMS: usize = 3;
/// Each is compared with all the others.
const MOST_TERMS: usize = 128;

/// Returns whether it changed anything.
pub fn apply(kernel: Value, launches: &Launches) -> bool {
    let mut checks = Vec::from_iter(kernel.blocks().into_iter().filter_map(Test::check_at_end_of));
    checks.retain(|check| {
        check.restarts() && (FEWEST_TERMS..=MOST_TERMS).contains(&check.terms().len())
    });
    if checks.is_empty() {
        return false;
    }
    let intervals = Intervals::of(kernel, launches);
    checks.retain(|check| intervals.flow.contains(check.branch.block()));
    let shorter = Vec::from_iter(
        checks.iter().filter_map(|&check| Some((check, shorten(&intervals, check)?))),
    );
    shorter.iter().for_each(|&(check, passes)| check.pass_if(passes));
    !shorter.is_empty()
}

/// A cheaper value that is true only if the check passes.
fn shorten(intervals: &Intervals, check: Test) -> Option<Value> {
    let mut ranges = SymbolicRanges::new(intervals, check.branch.block(), &[]);
    let (mut rest, mut conditions) = (check.terms(), Vec::new());
    let covered = rest.extract_if(.., |term| {
        let own = term.comparison().and_then(|comparison| ranges.conditions(comparison));
        own.map(|own| conditions.extend(own)).is_some()
    });
    let saved: usize = covered.map(|term| term.cost()).sum();
    let conditions = ranges.strongest(conditions);
    if conditions.iter().map(|condition| ranges.cost(condition)).sum::<usize>() >= saved {
        return None;
    }
    let builder = Builder::before(check.branch);
    let tests = conditions.iter().map(|condition| builder.freeze(ranges.test(&builder, condition)));
    Some(all_of(&builder, tests.chain(rest.iter().map(|term| term.build(&builder)))))
}
