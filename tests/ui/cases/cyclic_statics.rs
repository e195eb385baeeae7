// PTX cannot refer to a variable before it is defined.
struct Ring(&'static Ring);
static FIRST: Ring = Ring(&SECOND);
static SECOND: Ring = Ring(&FIRST);

#[cuda_std::kernel]
pub fn follows(out: &mut *const u8) {
    *out = core::ptr::from_ref(core::hint::black_box(&FIRST).0).cast();
}
//@ error: `cyclic_statics::FIRST` leads back to its own address.*\n.*src/lib.rs:8
