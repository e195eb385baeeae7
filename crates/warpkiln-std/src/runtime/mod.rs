//! What every module gets, whether or not it names it.

mod formatting;
mod limits;
mod numbers;
mod panic;
mod print;
mod substitutes;

use core::mem::MaybeUninit;
use warpkiln_abi::{runtime::Runtime, symbol};

/// The back end gives it its first value.
#[unsafe(export_name = symbol!(RUNTIME))]
static mut RUNTIME: MaybeUninit<Runtime> = MaybeUninit::zeroed();

#[inline(always)]
fn runtime() -> Runtime {
    // SAFETY: it is plain numbers, and the host writes it only between launches.
    unsafe { RUNTIME.assume_init() }
}

/// A number for this launch, which grows from each of the context's launches to the next.
#[inline(always)]
fn launch_number() -> u64 {
    let launch;
    pure!("mov.u64 {}, %gridid;", out(reg64) launch);
    launch
}
