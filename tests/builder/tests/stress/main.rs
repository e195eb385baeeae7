//! The builder on an untidy or failing machine. Each case must give the right PTX, or a message with
//! the cause and the fix; earlier output must stay whole, and the next build must work.
//!
//! They run only with `--ignored`, as `cargo xtask test --all` does.

mod at_once;
mod fixture;
mod full_disk;
mod in_build_script;
mod killed;
mod lockfile;
mod places;
mod read_only;
mod sandbox;
mod settings;

use libtest_mimic::{Arguments, Completion, Trial};
use sandbox::Needs;

/// A trial for each function, under its own name.
macro_rules! trials {
    ($needs:expr; $($test:ident),+ $(,)?) => {
        vec![$(crate::trial(stringify!($test), $needs, $test)),+]
    };
}
use trials;

fn trial(name: &'static str, needs: Needs, test: fn()) -> Trial {
    let run = move || {
        Ok(needs.run(name, test).map_or_else(Completion::ignored_with, |()| Completion::Completed))
    };
    Trial::ignorable_test(name, run).with_ignored_flag(true)
}

fn main() {
    let groups = [
        in_build_script::all(),
        at_once::all(),
        full_disk::all(),
        killed::all(),
        lockfile::all(),
        places::all(),
        read_only::all(),
        settings::all(),
    ];
    libtest_mimic::run(&Arguments::from_args(), groups.into_iter().flatten().collect()).exit();
}
