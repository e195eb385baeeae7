//! Shared, local and constant memory, as the running thread sees them.

use crate::{
    position::{at_rank, position},
    statics::Copies,
};
use cuda_std::executor::{self, PlacedStatic};
use std::{
    alloc::Layout,
    any::TypeId,
    cell::RefCell,
    collections::HashMap,
    mem::MaybeUninit,
    ptr::{self, NonNull},
};

/// Shared memory starts as this, so that relying on zeros shows: as a float of any width, it is NaN.
const UNSET: u8 = 0xFF;

/// The values that the host has set, by the address of each one's static. They are never freed, since a
/// kernel may keep a `&'static` to one.
#[derive(Clone, Default)]
pub struct Constants(HashMap<usize, usize>);

impl Constants {
    /// # Safety
    /// There is a `Constant<T>` at `address`, and `value` is a `T` that is never freed or changed.
    pub unsafe fn set(&mut self, address: usize, value: *const u8) {
        self.0.insert(address, value.expose_provenance());
    }
}

#[derive(Clone, Copy)]
struct Allocation(NonNull<u8>, Layout);

/// The place in the source that asked for it, or `None` for the dynamic part.
type Site = Option<TypeId>;

#[derive(Default)]
struct Memory {
    constants: Constants,
    shared: HashMap<([u32; 3], Site), Allocation>,
    /// Those of blocks that have ended. They are used again and never freed, since on the host a kernel could
    /// keep a `Shared` in a thread-local.
    spare: HashMap<(Site, Layout), Vec<Allocation>>,
}

std::thread_local! {
    static MEMORY: RefCell<Memory> = RefCell::default();
}

pub(super) fn reset(constants: Constants) {
    MEMORY.with_borrow_mut(|memory| memory.constants = constants);
    free_blocks(|_| true);
}

pub(super) fn free_blocks(has_ended: impl Fn([u32; 3]) -> bool) {
    MEMORY.with_borrow_mut(|Memory { shared, spare, .. }| {
        for ((_, site), allocation) in shared.extract_if(|(block, _), _| has_ended(*block)) {
            spare.entry((site, allocation.1)).or_default().push(allocation);
        }
    });
}

pub fn constant(address: usize) -> Option<*const u8> {
    let value = MEMORY.with_borrow(|memory| memory.constants.0.get(&address).copied());
    value.map(ptr::with_exposed_provenance)
}

pub fn shared(site: TypeId, layout: Layout) -> *mut u8 {
    let layout = Layout::from_size_align(layout.size().max(1), layout.align().max(16));
    allocation(position().block, Some(site), layout.expect("a type's layout"))
}

pub fn dynamic_shared() -> *mut u8 {
    let size = position().shape.shared_bytes as usize;
    allocation(
        position().block,
        None,
        Layout::from_size_align(size.next_power_of_two(), 1024).expect("a small size"),
    )
}

fn allocation(block: [u32; 3], site: Site, layout: Layout) -> *mut u8 {
    let new = || {
        // SAFETY: the layout has a size.
        let start = NonNull::new(unsafe { std::alloc::alloc(layout) });
        Allocation(start.unwrap_or_else(|| std::alloc::handle_alloc_error(layout)), layout)
    };
    MEMORY.with_borrow_mut(|Memory { shared, spare, .. }| {
        let unset = || {
            let allocation = spare.get_mut(&(site, layout)).and_then(Vec::pop).unwrap_or_else(new);
            // SAFETY: the bytes are its own.
            unsafe { allocation.0.write_bytes(UNSET, layout.size()) };
            allocation
        };
        shared.entry((block, site)).or_insert_with(unset).0.as_ptr()
    })
}

pub fn map_shared(pointer: *mut u8, rank: u32) -> *mut u8 {
    let (own, cluster) = (position().block, position().shape.cluster);
    let found = MEMORY.with_borrow(|memory| {
        memory.shared.iter().find_map(|(&(_, site), Allocation(start, layout))| {
            let offset = pointer.addr().wrapping_sub(start.addr().get());
            (offset < layout.size()).then_some((site, *layout, offset))
        })
    });
    let (site, layout, offset) =
        found.expect("on the CPU, only memory from `shared!` or `shared::dynamic` can be mapped");
    let within = at_rank(rank as usize, cluster);
    let block = [0, 1, 2].map(|axis| own[axis] / cluster[axis] * cluster[axis] + within[axis]);
    allocation(block, site, layout).wrapping_add(offset)
}

/// The first bytes of every local static, or else of every shared one.
///
/// # Safety
/// As for [`Copies::of`], for those statics.
pub(super) unsafe fn placed_statics(is_local: bool) -> Copies {
    let wanted =
        executor::placed_statics().into_iter().filter(|placed| placed.is_local == is_local);
    let with_bytes = |PlacedStatic { address, size, .. }| {
        let mut bytes = vec![MaybeUninit::new(UNSET); size];
        if is_local {
            // SAFETY: it is a whole static, which as the caller promises nothing writes.
            unsafe { bytes.as_mut_ptr().copy_from(ptr::with_exposed_provenance(address), size) };
        }
        (address, bytes)
    };
    // SAFETY: `#[address_space]` lists only statics that can be written, and a shared one takes any bytes.
    unsafe { Copies::of(wanted.map(with_bytes).collect()) }
}
