//! The device library's way in.

use crate::{
    position::{position, volume},
    shadow::{Access, Kind},
    wait::{self, Answer, Request},
    watch::{self, Watch},
};
use cuda_std::executor::{AtomicOperation, Executor, Gathered, Group, Site};
use std::{
    alloc::Layout, any::TypeId, mem::MaybeUninit, panic::Location, ptr, sync::atomic::Ordering,
};

/// After so many of each, a thread lets the others run.
const ATOMICS_AT_A_TIME: u32 = 16;
const READS_AT_A_TIME: u32 = 4096;

pub struct Hooks;

/// Runs one of the watch's checks, and ends the launch if that finds a race.
#[track_caller]
fn check<T>(kind: Kind, run: impl FnOnce(&mut Watch, Access) -> T) -> T {
    let (thread, place) = (position().index, Location::caller());
    let (result, has_raced) = watch::with(|watch| {
        (run(watch, Access { kind, thread, time: watch.clocks.now, place }), watch.race.is_some())
    });
    if has_raced && !std::thread::panicking() {
        wait::ask(Request::Stop);
    }
    result
}

fn wait_for_turn() {
    let has_turn = |watch: &mut Watch| {
        watch.wants_turn = true;
        watch.has_turn
    };
    while !watch::with(has_turn) && !std::thread::panicking() {
        wait::let_others_run();
    }
}

fn allocate(site: Option<TypeId>, layout: Layout) -> *mut u8 {
    ptr::with_exposed_provenance_mut(watch::with(|watch| {
        let block = watch.block_of(position().index);
        watch.blocks[block].of(site, layout).start
    }))
}

impl Executor for Hooks {
    fn register(&self, name: &str) -> Option<u32> {
        position().register(name)
    }

    fn is_cooperative(&self) -> bool {
        position().shape.is_cooperative
    }

    fn shared(&self, site: TypeId, layout: Layout) -> *mut u8 {
        allocate(Some(site), layout)
    }

    fn dynamic_shared(&self) -> *mut u8 {
        let size = position().shape.shared_bytes as usize;
        allocate(
            None,
            Layout::from_size_align(size.next_power_of_two(), 1024).expect("a small size"),
        )
    }

    fn map_shared(&self, pointer: *mut u8, rank: u32) -> *mut u8 {
        let (own, size) = (position(), volume(position().shape.cluster));
        assert!((rank as usize) < size, "the cluster has no block {rank}");
        let mapped = watch::with(|watch| {
            let first = watch.block_of(own.index) / size * size;
            let cluster = &mut watch.blocks[first..first + size];
            let found = cluster.iter_mut().find_map(|block| block.at(pointer.addr()))?;
            let (site, layout, offset) = (found.site, found.layout, pointer.addr() - found.start);
            let other = cluster[rank as usize].of(site, layout);
            other.shadow = None;
            Some(other.start + offset)
        });
        ptr::with_exposed_provenance_mut(
            mapped.expect(
                "on the CPU, only memory from `shared!` or `shared::dynamic` can be mapped",
            ),
        )
    }

    fn constant(&self, address: usize) -> Option<*const u8> {
        watch::with(|watch| watch.common.constants.get(address))
    }

    fn barrier(&self, group: Group, site: Site, vote: bool) -> u32 {
        match wait::ask(Request::Barrier { group, vote, site }) {
            Answer::Votes(count) => count,
            Answer::Gathered(_) => unreachable!("a barrier is answered with votes"),
        }
    }

    fn meet_warp(&self, site: Site) {
        wait::ask(Request::Meet(site));
    }

    fn gather(&self, mask: u32, value: MaybeUninit<u64>) -> Gathered {
        let lane = cuda_std::warp::lane_id();
        assert!(mask >> lane & 1 == 1, "lane {lane} is not in the mask {mask:#x} that it passes");
        match wait::ask(Request::Gather { mask, value, place: Location::caller() }) {
            Answer::Gathered(values) => *values,
            Answer::Votes(_) => unreachable!("a gather is answered with values"),
        }
    }

    fn pause(&self) {
        let here = (position(), Location::caller());
        watch::with(|watch| _ = watch.polling.first.get_or_insert(here));
        wait::let_others_run();
    }

    fn access_shared(&self, address: usize, size: usize, written: Option<&[u8]>) {
        if size == 0 {
            return;
        }
        wait::poll(READS_AT_A_TIME);
        let kind = if written.is_some() { Kind::Write } else { Kind::Read };
        let is_own =
            check(kind, |watch, access| watch.check_shared(access, address, size, written));
        assert!(is_own, "this shared memory is another block's");
    }

    fn expose_shared(&self, address: usize) {
        watch::with(|watch| {
            let block = watch.block_of(position().index);
            if let Some(allocation) = watch.blocks[block].at(address) {
                allocation.shadow = None;
            }
        })
    }

    fn scatter(&self, address: usize, digest: u64) {
        wait_for_turn();
        check(Kind::Write, |watch, access| {
            if watch.common.finds_races {
                watch.check_scatter(access, address, digest)
            }
        })
    }

    fn atomic(
        &self,
        AtomicOperation { address, size, reads, writes, order, peek }: AtomicOperation,
    ) {
        wait::poll(ATOMICS_AT_A_TIME);
        let kind = match (reads, writes) {
            (true, true) => Kind::AtomicUpdate,
            (true, false) => Kind::AtomicLoad,
            (false, _) => Kind::AtomicStore,
        };
        // An acquire covers the operation itself, and so does a release.
        self.fence(order);
        if !check(kind, |watch, access| watch.check_shared(access, address, size, None)) {
            wait_for_turn();
        }
        self.fence(order);
        let here = (position(), Location::caller());
        watch::with(|Watch { polling, .. }| {
            polling.first.get_or_insert(here);
            if let Some(seen) = &mut polling.seen {
                polling.has_seen_news |= seen.insert(address, peek()) != Some(peek());
            }
        })
    }

    fn fence(&self, order: Ordering) {
        watch::with(|watch| watch.clocks.fence(position().index, order))
    }

    fn sync_warp(&self) {
        watch::with(|watch| watch.clocks.sync_warp(position().index))
    }
}
