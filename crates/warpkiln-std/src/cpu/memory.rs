//! Shared, local and constant memory, as the running thread sees them.

use super::{at_rank, position};
use core::{
    alloc::Layout,
    any::TypeId,
    cell::RefCell,
    mem::MaybeUninit,
    ptr::{self, NonNull},
};
use std::{
    boxed::Box,
    collections::HashMap,
    sync::{Mutex, PoisonError},
    vec::Vec,
};

/// Shared memory starts as this, so that relying on zeros shows.
const UNSET: u8 = 0xA5;

/// The values that the host has set, by the address of each one's static. They are never freed, since a
/// kernel may keep a `&'static` to one.
#[derive(Clone, Default)]
pub struct Constants(HashMap<usize, usize>);

impl Constants {
    pub fn set<T: Sync + 'static>(&mut self, constant: &'static crate::Constant<T>, value: T) {
        let value: *const T = Box::leak(Box::new(value));
        self.0.insert(ptr::from_ref(constant).addr(), value.expose_provenance());
    }
}

struct Allocation(NonNull<u8>, Layout);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `allocation` made it with this layout.
        unsafe { std::alloc::dealloc(self.0.as_ptr(), self.1) }
    }
}

/// The place in the source that asked for it, or `None` for the dynamic part.
type Site = Option<TypeId>;

#[derive(Default)]
struct Memory {
    constants: Constants,
    shared: HashMap<([u32; 3], Site), Allocation>,
}

std::thread_local! {
    static MEMORY: RefCell<Memory> = RefCell::default();
}

pub(super) fn reset(constants: Constants) {
    MEMORY.set(Memory { constants, shared: HashMap::new() });
}

pub(super) fn free_block(block: [u32; 3]) {
    MEMORY.with_borrow_mut(|memory| memory.shared.retain(|(owner, _), _| *owner != block));
}

pub fn constant<T>(constant: &crate::Constant<T>) -> Option<*const T> {
    let address = MEMORY
        .with_borrow(|memory| memory.constants.0.get(&ptr::from_ref(constant).addr()).copied());
    address.map(ptr::with_exposed_provenance)
}

#[track_caller]
pub fn shared(site: TypeId, size: usize, align: usize) -> *mut u8 {
    allocation(
        position().block,
        Some(site),
        Layout::from_size_align(size.max(1), align.max(16)).expect("a type's layout"),
    )
}

#[track_caller]
pub fn dynamic_shared() -> *mut u8 {
    let size = position().shape.shared_bytes as usize;
    allocation(
        position().block,
        None,
        Layout::from_size_align(size.max(1), 1024).expect("a small size"),
    )
}

fn allocation(block: [u32; 3], site: Site, layout: Layout) -> *mut u8 {
    // SAFETY: the layout has a size, and the bytes written are its own.
    let allocate = || unsafe {
        let start = NonNull::new(std::alloc::alloc(layout))
            .unwrap_or_else(|| std::alloc::handle_alloc_error(layout));
        start.write_bytes(UNSET, layout.size());
        Allocation(start, layout)
    };
    MEMORY.with_borrow_mut(|memory| {
        memory.shared.entry((block, site)).or_insert_with(allocate).0.as_ptr()
    })
}

#[track_caller]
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

/// For each static that `#[address_space]` gives to each thread or each block: whether it is a thread's, its
/// address and its size. The host has only one of it, so the scheduler swaps its bytes.
static PLACED: Mutex<Vec<(bool, usize, usize)>> = Mutex::new(Vec::new());

/// # Safety
/// `place` is a static that can be written.
pub unsafe fn list_static<T>(is_local: bool, place: *const T) {
    PLACED.lock().unwrap_or_else(PoisonError::into_inner).push((
        is_local,
        place.expose_provenance(),
        size_of::<T>(),
    ));
}

/// The bytes of every shared, or every local, static.
#[derive(Clone)]
pub(super) struct Statics(Vec<(*mut Bytes, Box<Bytes>)>);

type Bytes = [MaybeUninit<u8>];

impl Statics {
    /// # Safety
    /// Nothing else uses these statics, now or at any [`Self::swap`].
    pub unsafe fn copy(is_local: bool) -> Self {
        let placed = PLACED.lock().unwrap_or_else(PoisonError::into_inner);
        let copy = |&(_, address, size): &(bool, usize, usize)| {
            let bytes: *mut Bytes =
                ptr::slice_from_raw_parts_mut(ptr::with_exposed_provenance_mut(address), size);
            // SAFETY: it is a whole static, which as the caller promises nothing writes.
            (bytes, unsafe { &*bytes }.into())
        };
        Self(placed.iter().filter(|placed| placed.0 == is_local).map(copy).collect())
    }

    pub fn swap(&mut self) {
        for (own, copy) in &mut self.0 {
            // SAFETY: `#[address_space]` lists only statics that can be written, and see `copy`.
            unsafe { ptr::swap_nonoverlapping(own.cast(), copy.as_mut_ptr(), copy.len()) }
        }
    }
}
