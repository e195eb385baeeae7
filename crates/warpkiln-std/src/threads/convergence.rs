//! Makes sure that the threads at a barrier or a collective call are all at the same one.
//!
//! The hardware pairs up whichever instructions the threads happen to wait at, and would hand one call's bits
//! to another as a value of a different type. The back end proves for most kernels that this cannot happen,
//! and then none of this leaves any code. Otherwise each call starts by comparing its number with the others'.

#[cfg(not(target_os = "cuda"))]
use crate::executor::{self, Group, Site};
#[cfg(target_os = "cuda")]
use warpkiln_abi::{
    convergence::{Level, Plan},
    symbol,
};

#[cfg(all(target_os = "cuda", target_feature = "compute_90"))]
pub(crate) use gpu::differ;

/// With the line and the type of the values, this tells calls apart. One macro can put several on a line.
pub(crate) mod call {
    pub struct Barrier;
    pub struct Count;
    pub struct Reduce;
    pub struct InclusiveScan;
    pub struct ExclusiveScan;
    pub struct Broadcast;
    pub struct ClusterBarrier;
    pub struct GridBarrier;
}

/// Panics if some lanes of the warp are at another call. Returns whether it is proved that none has ended.
#[inline(always)]
#[track_caller]
pub(crate) fn meet_warp<Call>() -> bool {
    on_gpu!(gpu::meet::<Call>(Level::Warp).has_all_threads, else {
        executor::current().meet_warp(Site::of::<Call>());
        false
    })
}

/// The barriers of one call that a whole block makes.
#[derive(Clone, Copy)]
pub(crate) struct Barrier(#[cfg(target_os = "cuda")] Plan, #[cfg(not(target_os = "cuda"))] Site);

impl Barrier {
    /// Threads of the block that are at another call make this fail, or else its first wait.
    #[inline(always)]
    #[track_caller]
    pub fn of<Call>() -> Self {
        Self(on_gpu!(gpu::meet::<Call>(Level::Block), else Site::of::<Call>()))
    }

    /// Panics unless all threads of the cluster are at this call, or are sure to come.
    #[cfg(target_os = "cuda")]
    #[inline(always)]
    #[track_caller]
    pub fn meet_cluster() {
        Self(gpu::meet::<call::ClusterBarrier>(Level::Cluster)).compare_in_cluster()
    }

    /// The same as [`Self::of`] for a call that every block makes, with the plan for comparing the blocks.
    #[cfg(target_os = "cuda")]
    #[inline(always)]
    #[track_caller]
    pub fn of_grid() -> (Self, Plan) {
        let plan = gpu::meet::<call::GridBarrier>(Level::Grid);
        Self(plan).compare_in_cluster();
        (Self(plan), plan)
    }

    #[cfg(target_os = "cuda")]
    #[inline(always)]
    #[track_caller]
    fn compare_in_cluster(self) {
        #[cfg(target_feature = "compute_90")]
        if self.0.compares_in_cluster {
            self.wait_for_all();
            crate::cluster_check::compare(self.0.number);
        }
    }

    #[inline(always)]
    pub fn wait(self) {
        on_gpu!({
            unsafe extern "C" {
                #[link_name = "llvm.nvvm.barrier.cta.sync.aligned.all"]
                safe fn aligned(id: u32);
            }
            // SAFETY: a barrier touches no memory itself.
            if self.0.may_diverge { unsafe { asm!("barrier.sync 0;") } } else { aligned(0) }
        }, else _ = self.count(0))
    }

    /// Waits, and returns how many threads gave a `predicate` other than 0.
    #[inline(always)]
    pub fn count(self, predicate: u32) -> u32 {
        on_gpu!(gpu::count(self.0.may_diverge, predicate), else executor::current().barrier(Group::Block, self.0, predicate != 0))
    }

    /// Waits, and panics if some threads have ended.
    #[inline(always)]
    #[track_caller]
    pub fn wait_for_all(self) {
        if on_gpu!(self.0.has_all_threads, else false) {
            return self.wait();
        }
        assert!(
            self.count(1) == crate::position::in_block::size(),
            "every thread of the block must make this call, but some have returned; let those pass a neutral value"
        );
    }

    /// Makes sure that all threads are here, and that none still reads the memory of an earlier call of this type.
    #[inline(always)]
    #[track_caller]
    pub fn prepare_to_write(self) {
        if !on_gpu!(self.0.has_all_threads && self.0.is_memory_free, else false) {
            self.wait_for_all()
        }
    }
}

/// Applies a collective call's operator. Only some threads do, so the back end refuses one that waits for others.
#[inline(always)]
pub(crate) fn apply<T>(operator: &impl Fn(T, T) -> T, a: T, b: T) -> T {
    on_gpu!(gpu::operator_starts(), else ());
    let result = operator(a, b);
    on_gpu!(gpu::operator_ends(), else ());
    result
}

#[cfg(target_os = "cuda")]
mod gpu {
    use super::{Level, Plan, symbol};
    use crate::{lanes, ptx::unroll};
    use core::{any::TypeId, panic::Location, ptr};

    #[allow(improper_ctypes)]
    unsafe extern "C" {
        #[link_name = symbol!(COLLECTIVE)]
        safe fn plan(level: u32, place: &Location, call: &TypeId) -> u64;
        #[link_name = symbol!(OPERATOR_STARTS)]
        pub safe fn operator_starts();
        #[link_name = symbol!(OPERATOR_ENDS)]
        pub safe fn operator_ends();
    }

    #[inline(always)]
    #[track_caller]
    pub fn meet<Call>(level: Level) -> Plan {
        let call = const { &core::intrinsics::type_id::<Call>() };
        let mut plan = Plan::from_bits(plan(level as u32, Location::caller(), call));
        // On an older GPU a thread that panics may end, where a later one waits.
        plan.has_all_threads &= cfg!(target_feature = "compute_70");
        // The warp comes first, since lanes at a warp's call would never reach a block's barrier.
        if plan.warp_bits != 0 {
            compare::<false>(plan.number, plan.warp_bits);
        }
        if !matches!(level, Level::Warp) && plan.block_bits != 0 {
            compare::<true>(plan.number, plan.block_bits);
        }
        plan
    }

    #[inline(always)]
    pub fn count(may_diverge: bool, predicate: u32) -> u32 {
        let count;
        macro_rules! with {
            ($barrier:literal) => {
                // SAFETY: a barrier touches no memory itself.
                unsafe {
                    asm!(
                        concat!("{{ .reg .pred p; setp.ne.u32 p, {1}, 0; ", $barrier, ".red.popc.u32 {0}, 0, p; }}"),
                        out(reg32) count, in(reg32) predicate,
                    )
                }
            };
        }
        if may_diverge {
            with!("barrier")
        } else {
            with!("bar")
        }
        count
    }

    /// Whether it holds in any thread of the block, or else of the warp.
    #[inline(always)]
    fn any<const IN_BLOCK: bool>(holds: bool) -> bool {
        match IN_BLOCK {
            true => count(true, holds.into()) != 0,
            // SAFETY: this lane is in the mask, and each of the others votes here before it waits anywhere else.
            false => unsafe { lanes::vote::warp_vote_any(lanes::all_lanes(), holds) },
        }
    }

    /// The greatest of the threads' numbers, which have so many `bits`. Votes need no memory, so this takes
    /// none of the block's.
    #[inline(always)]
    fn greatest<const IN_BLOCK: bool>(own: u64, bits: u8) -> u64 {
        (0..bits).rev().fold(0, |found, bit| {
            unroll(1);
            let with_bit = found | 1 << bit;
            if any::<IN_BLOCK>(own >> bit == with_bit >> bit) { with_bit } else { found }
        })
    }

    #[inline(never)]
    #[track_caller]
    fn compare<const IN_BLOCK: bool>(number: u32, bits: u8) {
        let is_lower = u64::from(number) < greatest::<IN_BLOCK>(number.into(), bits);
        if !any::<IN_BLOCK>(is_lower) {
            return;
        }
        let own = ptr::from_ref(Location::caller()).expose_provenance() as u64;
        let of_lower = greatest::<IN_BLOCK>(if is_lower { own } else { 0 }, 64);
        let of_higher = greatest::<IN_BLOCK>(if is_lower { 0 } else { own }, 64);
        let other = if is_lower { of_higher } else { of_lower };
        // SAFETY: there are threads of both kinds, so this is the address of one's `&'static Location`.
        differ(unsafe { &*ptr::with_exposed_provenance(other as usize) })
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    pub fn differ(other: &Location) -> ! {
        panic!(
            "threads wait at different collective calls: this one, and one at {}:{}:{}; let all of them reach the same one",
            other.file(),
            other.line(),
            other.column()
        )
    }
}
