#![forbid(unsafe_code)]
use core::sync::atomic::{AtomicPtr, AtomicU32, Ordering::Relaxed};
use cuda_std::{address_space, kernel};

#[address_space(constant)]
static VALUE: AtomicU32 = AtomicU32::new(5);
#[address_space(constant)]
static LENT: AtomicU32 = AtomicU32::new(5);
#[address_space(local)]
static OWN: AtomicU32 = AtomicU32::new(5);

#[kernel]
pub fn misuse(kept: &[AtomicPtr<AtomicU32>; 2], value: &mut u32) {
    VALUE.store(9, Relaxed);
    kept[0].store(core::ptr::from_ref(&LENT).cast_mut(), Relaxed);
    kept[1].store(core::ptr::from_ref(&OWN).cast_mut(), Relaxed);
    *value = VALUE.load(Relaxed);
}
//@ error: `placed_statics::VALUE` is in constant memory, and a kernel cannot write it\n +--> .*src/lib.rs:14
//@ error: `placed_statics::LENT` is in constant memory, and this passes on a reference .*\n +--> .*src/lib.rs:15
//@ error: a reference to the local static `placed_statics::OWN` .* could outlive its thread\n +--> .*src/lib.rs:16
