//! A closure as a kernel's argument. The builder has listed its pieces: the values and the buffers that it leads to.

use crate::{
    arguments::{Argument, Checks},
    error::{Result, require},
    memory::{buffer::Buffer, view::View},
    stream::{Claim, Resource, Uses},
};
use cuda_std::launcher::{Closure, ClosureArgument};
use std::{ffi::c_void, mem::MaybeUninit, ptr, sync::Arc};
use warpkiln_abi::instance::{Kind, Piece};

/// A closure that outlives its launch.
#[derive(Clone, Copy)]
pub struct Lowered {
    address: usize,
    /// Empty on the CPU, in a program that has no GPU code.
    pieces: &'static [Piece],
}

impl Lowered {
    fn addresses(self, give: &mut dyn FnMut(*mut c_void)) {
        for (index, piece) in self.pieces.iter().enumerate() {
            let place = self.find(index).cast_mut();
            match piece.kind {
                Kind::Value { size: 0, .. } => {}
                Kind::Value { .. } => give(place.cast()),
                _ => [place, place.wrapping_add(8)].into_iter().for_each(|word| give(word.cast())),
            }
        }
    }

    /// Where a piece is in the host's memory.
    #[inline]
    fn find(self, index: usize) -> *const u8 {
        let Piece { parent, offset, kind } = self.pieces[index];
        if index == 0 {
            return ptr::with_exposed_provenance(self.address);
        }
        // SAFETY: the builder has read the pieces from the host's own layout of the closure, which is still borrowed.
        unsafe {
            let place = self.find(parent).add(offset);
            if let Kind::Value { .. } = kind {
                place.cast::<*const u8>().read_unaligned()
            } else {
                place
            }
        }
    }
}

// SAFETY: the entry puts the closure together from the same pieces. All threads share it, which `Sync` allows.
unsafe impl<F: Sync> Argument<Closure<F>> for ClosureArgument<F> {
    type Lowered = Lowered;

    #[inline]
    fn lower(self, checks: &mut Checks) -> Result<Lowered> {
        lower(self.address().expose_provenance(), std::mem::needs_drop::<F>(), checks)
    }

    #[inline]
    fn addresses(lowered: &Lowered, give: &mut dyn FnMut(*mut c_void)) {
        lowered.addresses(give)
    }

    unsafe fn raise(lowered: &Lowered) -> Closure<F> {
        // SAFETY: the closure is alive, has nothing to drop, and is only ever called through a shared reference.
        unsafe { ptr::with_exposed_provenance::<Closure<F>>(lowered.address).read() }
    }
}

fn lower(address: usize, needs_drop: bool, checks: &mut Checks) -> Result<Lowered> {
    require!(
        !needs_drop,
        "the closure for `{}` owns something that needs dropping, and every thread would drop it\nhelp: pass `&closure`",
        checks.kernel
    );
    let lowered =
        Lowered { address, pieces: checks.closures.split_off_first().copied().unwrap_or_default() };
    for (index, piece) in lowered.pieces.iter().enumerate() {
        let place = lowered.find(index);
        // SAFETY: each has that type, whose layout does not depend on its elements.
        let allocation = unsafe {
            match piece.kind {
                Kind::Value { .. } => continue,
                Kind::Buffer => &(*place.cast::<Buffer<()>>()).allocation,
                Kind::View | Kind::Writable => (*place.cast::<View<()>>()).allocation,
            }
        };
        checks.claim(allocation, piece.kind == Kind::Writable)?;
    }
    if !(checks.device.is_cpu() && checks.device.0.is_capturing()) {
        return Ok(lowered);
    }
    require!(
        !lowered.pieces.is_empty(),
        "a graph cannot hold the closure for `{}` unless that is compiled for a GPU\nhelp: write `warpkiln::compile_kernels!();` in this crate",
        checks.kernel
    );
    let (snapshot, address) = Snapshot::of(lowered);
    checks.claims.push(Claim { resource: Arc::new(snapshot), writes: false });
    Ok(Lowered { address, ..lowered })
}

/// A copy of a closure's values, for a graph on the CPU. A GPU's driver copies the parameters itself.
struct Snapshot {
    _bytes: Vec<MaybeUninit<u8>>,
    uses: Uses,
}

impl Snapshot {
    /// Also returns the address of the closure in it. A copy of a buffer is only ever asked for its elements.
    fn of(closure: Lowered) -> (Self, usize) {
        let room = |piece: &Piece| {
            if let Kind::Value { size, align } = piece.kind { size + align } else { 0 }
        };
        let mut bytes =
            Vec::<MaybeUninit<u8>>::with_capacity(closure.pieces.iter().map(room).sum());
        let (mut free, mut copies) = (bytes.as_mut_ptr().cast::<u8>(), Vec::<*mut u8>::new());
        for (index, piece) in closure.pieces.iter().enumerate() {
            let Kind::Value { size, align } = piece.kind else {
                copies.push(ptr::null_mut());
                continue;
            };
            // SAFETY: there is room for each value at its alignment, and its parent, copied before, has the reference.
            unsafe {
                let copy = free.add(free.align_offset(align));
                copy.copy_from_nonoverlapping(closure.find(index), size);
                if index > 0 {
                    copies[piece.parent].add(piece.offset).cast::<*mut u8>().write_unaligned(copy);
                }
                copies.push(copy);
                free = copy.add(size);
            }
        }
        (Self { _bytes: bytes, uses: Uses::default() }, copies[0].expose_provenance())
    }
}

impl Resource for Snapshot {
    fn uses(&self) -> &Uses {
        &self.uses
    }
}
