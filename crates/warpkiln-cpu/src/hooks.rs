//! The device library's way in.

use crate::{
    memory,
    position::position,
    wait::{self, Answer, Request},
};
use cuda_std::executor::{Executor, Gathered, Group, Site};
use std::{alloc::Layout, any::TypeId, mem::MaybeUninit, panic::Location};

pub struct Hooks;

impl Executor for Hooks {
    fn register(&self, name: &str) -> Option<u32> {
        position().register(name)
    }

    fn is_cooperative(&self) -> bool {
        position().shape.is_cooperative
    }

    fn shared(&self, site: TypeId, layout: Layout) -> *mut u8 {
        memory::shared(site, layout)
    }

    fn dynamic_shared(&self) -> *mut u8 {
        memory::dynamic_shared()
    }

    fn map_shared(&self, pointer: *mut u8, rank: u32) -> *mut u8 {
        memory::map_shared(pointer, rank)
    }

    fn constant(&self, address: usize) -> Option<*const u8> {
        memory::constant(address)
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
        wait::let_others_run();
    }

    fn poll(&self) {
        wait::poll();
    }
}
