//! The memory pool that a GPU's streams share. It is not the driver's default one, whose settings are the program's.

use crate::{
    calls::Handle,
    runtime::{call, lock},
};
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, Weak},
};

/// What the pool keeps of freed memory when the host waits. The rest goes back to other programs.
const KEPT_BYTES: u64 = 1 << 30;

pub struct Pool {
    pub handle: Handle,
}

/// `CUmemPoolProps`: the kind of memory, the kinds of handle to export, a location, and fields that stay zero.
#[repr(C, align(8))]
struct Properties(u32, u32, [i32; 2], [u8; 72]);

impl Pool {
    /// `None` if the driver or the GPU has no pools.
    pub fn of(device: i32) -> Option<Arc<Self>> {
        static POOLS: Mutex<BTreeMap<i32, Weak<Pool>>> = Mutex::new(BTreeMap::new());
        const PINNED: u32 = 1;
        const ON_DEVICE: i32 = 1;
        const RELEASE_THRESHOLD: u32 = 4;
        let mut pools = lock(&POOLS);
        if let Some(pool) = pools.get(&device).and_then(Weak::upgrade) {
            return Some(pool);
        }
        let (mut handle, properties) =
            (Handle::NULL, Properties(PINNED, 0, [ON_DEVICE, device], [0; _]));
        // SAFETY: the signatures and the struct are those of cuda.h, and the pointers are to locals.
        unsafe {
            call!(cuMemPoolCreate(&mut handle => *mut Handle, &properties => &Properties)).ok()?;
            _ = call!(cuMemPoolSetAttribute(handle => Handle, RELEASE_THRESHOLD => u32, &KEPT_BYTES => &u64));
        }
        let pool = Arc::new(Self { handle });
        pools.insert(device, Arc::downgrade(&pool));
        Some(pool)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: it is not used again, and the driver keeps it until the frees that are under way have ended.
        _ = unsafe { call!(cuMemPoolDestroy(self.handle => Handle)) };
    }
}
