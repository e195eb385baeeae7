//! Barriers in shared memory, at which arriving and waiting are separate steps. They need sm_80.

use crate::ptx::shared_address;
use core::marker::PhantomData;

macro_rules! ask {
    ($question:literal, $barrier:expr, $phase:expr) => {{
        let has_ended: u32;
        // SAFETY: the barrier is initialised.
        unsafe {
            asm!(
                concat!("{{ .reg .pred p; mbarrier.", $question, ".shared.b64 p, [{1}], {2}; selp.u32 {0}, 1, 0, p; }}"),
                out(reg32) has_ended, in(reg32) $barrier.0, in(reg32) $phase % 2,
            );
        }
        has_ended != 0
    }};
}

/// A barrier that goes through phases. A phase ends once the expected number of arrivals have come, and
/// the bytes that were announced. Whoever then [`wait`](Self::wait)s sees what was written before each
/// arrival.
///
/// ```
/// # use cuda_std::{block, mbarrier::Mbarrier, shared, thread};
/// # fn in_a_kernel() {
/// // SAFETY: the word is used for nothing else, and no thread uses it before `sync_threads`.
/// let barrier = unsafe { Mbarrier::from_ptr(shared![u64; 1].as_ptr()) };
/// if block::thread_rank() == 0 {
///     // SAFETY: nobody uses it yet.
///     unsafe { barrier.init(block::size()) };
/// }
/// thread::sync_threads();
/// for phase in 0..10 {
///     barrier.arrive();
///     // Work that needs no other thread goes here.
///     barrier.wait(phase);
/// }
/// # }
/// ```
#[derive(Clone, Copy)]
pub struct Mbarrier(u32, PhantomData<*mut u64>);

impl Mbarrier {
    /// The barrier that is kept in `word`.
    ///
    /// # Safety
    /// The word is in this block's shared memory and is used for nothing else. One thread calls
    /// [`Self::init`] before any other use. No phase gets more arrivals than it expects.
    #[inline(always)]
    pub unsafe fn from_ptr(word: *mut u64) -> Self {
        Self(shared_address(word), PhantomData)
    }

    /// Starts phase 0. Each phase expects `arrivals`, which is from 1 to 2²⁰ − 1.
    ///
    /// # Safety
    /// The barrier is not in use. Other threads wait for this with `sync_threads`, or other blocks with
    /// `cluster::sync`.
    #[inline(always)]
    pub unsafe fn init(self, arrivals: u32) {
        // SAFETY: as the caller promises. The fences show it to the copy engine and the cluster.
        unsafe {
            asm!("mbarrier.init.shared.b64 [{}], {};", in(reg32) self.0, in(reg32) arrivals);
            if cfg!(target_feature = "compute_90") {
                asm!("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;");
            }
        }
    }

    /// Frees the word for another use.
    ///
    /// # Safety
    /// No thread uses the barrier again before another [`Self::init`].
    #[inline(always)]
    pub unsafe fn invalidate(self) {
        // SAFETY: as the caller promises.
        unsafe { asm!("mbarrier.inval.shared.b64 [{}];", in(reg32) self.0) }
    }

    /// Arrives once, without waiting.
    #[inline(always)]
    pub fn arrive(self) {
        // SAFETY: the barrier is initialised.
        unsafe { asm!("mbarrier.arrive.shared.b64 {}, [{}];", out(reg64) _, in(reg32) self.0) }
    }

    /// Arrives once, and announces that [`tma`](crate::tma) copies will bring `bytes` in this phase. It
    /// needs sm_90.
    #[inline(always)]
    pub fn arrive_expecting(self, bytes: u32) {
        // SAFETY: the barrier is initialised.
        unsafe {
            asm!("mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};", in(reg32) self.0, in(reg32) bytes)
        }
    }

    /// Arrives once at the barrier that is in the same place in another block of the cluster. It needs
    /// sm_90.
    ///
    /// # Safety
    /// The cluster has a block of that rank, which has initialised its barrier and has not ended.
    #[inline(always)]
    pub unsafe fn arrive_in_block(self, rank: u32) {
        // SAFETY: as the caller promises.
        unsafe {
            asm!(
                "{{ .reg .b32 there; mapa.shared::cluster.u32 there, {}, {};",
                "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [there]; }}",
                in(reg32) self.0, in(reg32) rank,
            )
        }
    }

    /// [`Self::arrive_in_block`], which does not show this thread's writes to that block, and so costs far
    /// less. It is for saying that a buffer has been read.
    ///
    /// # Safety
    /// As for that.
    #[inline(always)]
    pub unsafe fn signal_block(self, rank: u32) {
        // SAFETY: as the caller promises.
        unsafe {
            asm!(
                "{{ .reg .b32 there; mapa.shared::cluster.u32 there, {}, {};",
                "mbarrier.arrive.shared::cluster.b64 _, [there]; }}",
                in(reg32) self.0, in(reg32) rank,
            )
        }
    }

    /// Whether that phase has ended. Only its lowest bit counts, so it must be the current phase or the
    /// one before.
    #[inline(always)]
    pub fn has_ended(self, phase: u32) -> bool {
        ask!("test_wait.parity", self, phase)
    }

    /// Waits until [that phase has ended](Self::has_ended).
    #[inline(always)]
    pub fn wait(self, phase: u32) {
        if cfg!(target_feature = "compute_90") {
            // This form sleeps for a while before it gives up.
            while !ask!("try_wait.parity", self, phase) {}
        } else {
            while !self.has_ended(phase) {}
        }
    }

    /// [`Self::wait`], which also sees what other blocks wrote before [arriving](Self::arrive_in_block).
    /// It needs sm_90.
    #[inline(always)]
    pub fn wait_for_cluster(self, phase: u32) {
        while !ask!("try_wait.parity.acquire.cluster", self, phase) {}
    }

    #[inline(always)]
    pub(crate) fn address(self) -> u32 {
        self.0
    }
}
