//! Shared, local and constant memory.

use crate::{shadow::Shadow, statics::Copies};
use cuda_std::executor::{self, PlacedStatic};
use std::{
    alloc::Layout,
    any::TypeId,
    collections::HashMap,
    mem::MaybeUninit,
    ptr,
    sync::{LazyLock, Mutex, PoisonError},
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

    pub(super) fn get(&self, address: usize) -> Option<*const u8> {
        self.0.get(&address).copied().map(ptr::with_exposed_provenance)
    }
}

/// The place in the source that asked for it, or `None` for the dynamic part.
pub type Site = Option<TypeId>;

/// The addresses that blocks which have ended had. They are used again and never freed, since on the host a kernel
/// could keep a `Shared` in a thread-local.
static SPARE: LazyLock<Mutex<HashMap<Layout, Vec<usize>>>> = LazyLock::new(Mutex::default);

pub struct Allocation {
    pub site: Site,
    pub start: usize,
    pub layout: Layout,
    /// `None` once a raw pointer to it is out, whose accesses cannot be seen.
    pub shadow: Option<Shadow>,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut spare = SPARE.lock().unwrap_or_else(PoisonError::into_inner);
        spare.entry(self.layout).or_default().push(self.start);
    }
}

/// One block's.
#[derive(Default)]
pub struct SharedMemory(Vec<Allocation>);

impl SharedMemory {
    pub fn of(&mut self, site: Site, layout: Layout) -> &mut Allocation {
        if let Some(index) = self.0.iter().position(|allocation| allocation.site == site) {
            return &mut self.0[index];
        }
        let layout = Layout::from_size_align(layout.size().max(1), layout.align().max(16))
            .expect("a small size");
        let spare = SPARE
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get_mut(&layout)
            .and_then(Vec::pop);
        // SAFETY: the layout has a size, and the bytes are this block's own.
        let start = unsafe {
            let start =
                spare.map_or_else(|| std::alloc::alloc(layout), ptr::with_exposed_provenance_mut);
            if start.is_null() {
                std::alloc::handle_alloc_error(layout)
            }
            start.write_bytes(UNSET, layout.size());
            start.expose_provenance()
        };
        self.0.push(Allocation { site, start, layout, shadow: Some(Shadow::default()) });
        self.0.last_mut().expect("one was pushed")
    }

    pub fn at(&mut self, address: usize) -> Option<&mut Allocation> {
        self.0.iter_mut().find(|own| address.wrapping_sub(own.start) < own.layout.size())
    }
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
