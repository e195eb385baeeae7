//! What this library needs from whatever runs its kernels on the host. `warpkiln-cpu` supplies it.

pub use crate::launcher::Statics;

use core::{
    alloc::Layout, any::TypeId, cell::Cell, mem::MaybeUninit, panic::Location,
    sync::atomic::Ordering,
};
use std::{
    sync::{Mutex, PoisonError},
    vec::Vec,
};

/// The hardware, as the thread that is running sees it.
pub trait Executor {
    /// The value of PTX's special register of that name, such as `tid.x`.
    fn register(&self, name: &str) -> Option<u32>;
    fn is_cooperative(&self) -> bool;

    /// This block's memory for one `shared!` in the source.
    fn shared(&self, site: TypeId, layout: Layout) -> *mut u8;
    fn dynamic_shared(&self) -> *mut u8;
    /// The same place in the shared memory of another block of the cluster.
    fn map_shared(&self, pointer: *mut u8, rank: u32) -> *mut u8;
    /// What the host has set the `Constant` at this address to. It is never freed or changed.
    fn constant(&self, address: usize) -> Option<*const u8>;

    /// Returns how many of the group voted.
    fn barrier(&self, group: Group, site: Site, vote: bool) -> u32;
    /// Starts a call that the whole warp makes.
    fn meet_warp(&self, site: Site);
    /// The values of the lanes in `mask` that have not ended.
    #[track_caller]
    fn gather(&self, mask: u32, value: MaybeUninit<u64>) -> Gathered;
    /// Lets the other threads run.
    #[track_caller]
    fn pause(&self);

    /// Comes before a plain access to shared memory. A write has its new bytes.
    #[track_caller]
    fn access_shared(&self, address: usize, size: usize, written: Option<&[u8]>);
    /// Says that the allocation with this address may now be used in ways that the executor is not told of.
    fn expose_shared(&self, address: usize);
    /// Comes before a write to an element that any thread may write. Equal values have equal digests.
    #[track_caller]
    fn scatter(&self, address: usize, digest: u64);
    /// Comes before each atomic operation, any of which may be part of a spin lock.
    #[track_caller]
    fn atomic(&self, operation: AtomicOperation);
    fn fence(&self, order: Ordering);
    /// Follows a wait that orders the memory accesses of a warp's lanes.
    fn sync_warp(&self);
}

pub struct AtomicOperation<'a> {
    pub address: usize,
    pub size: usize,
    pub reads: bool,
    pub writes: bool,
    pub order: Ordering,
    /// Loads the number.
    pub peek: &'a dyn Fn() -> u64,
}

std::thread_local! {
    static CURRENT: Cell<Option<&'static dyn Executor>> = const { Cell::new(None) };
}

/// Says whose kernel thread this host thread is running, if any.
///
/// # Safety
/// The executor's pointers are valid as its methods describe, and its lanes' values are what they brought.
pub unsafe fn set_current(executor: Option<&'static dyn Executor>) {
    CURRENT.set(executor);
}

#[track_caller]
pub(crate) fn current() -> &'static dyn Executor {
    CURRENT.get().expect("this only works inside a launch; to run a kernel on the host, use `warpkiln::Device::cpu()`")
}

/// Whether this is a thread of a kernel.
pub fn is_in_launch() -> bool {
    CURRENT.get().is_some()
}

/// For what also works in the host's own code.
pub(crate) fn if_in_launch() -> Option<&'static dyn Executor> {
    CURRENT.get()
}

/// `None` while a thread is being unwound, which may be after its launch has ended.
#[track_caller]
pub(crate) fn watching() -> Option<&'static dyn Executor> {
    if std::thread::panicking() { None } else { Some(current()) }
}

pub(crate) fn fence(order: Ordering) {
    if_in_launch().inspect(|executor| executor.fence(order));
    core::sync::atomic::fence(order)
}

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
    pub fn of<Call>() -> Self {
        Self { place: Location::caller(), call: typeid::of::<Call>() }
    }
}

/// A static that `#[address_space]` gives to each thread or each block. The host has only one of it, so an executor
/// swaps its bytes.
#[derive(Clone, Copy)]
pub struct PlacedStatic {
    pub is_local: bool,
    pub address: usize,
    pub size: usize,
}

static PLACED: Mutex<Vec<PlacedStatic>> = Mutex::new(Vec::new());

/// # Safety
/// `place` is a static that can be written.
pub unsafe fn list_static<T>(is_local: bool, place: *const T) {
    let placed =
        PlacedStatic { is_local, address: place.expose_provenance(), size: size_of::<T>() };
    PLACED.lock().unwrap_or_else(PoisonError::into_inner).push(placed);
}

pub fn placed_statics() -> Vec<PlacedStatic> {
    PLACED.lock().unwrap_or_else(PoisonError::into_inner).clone()
}
