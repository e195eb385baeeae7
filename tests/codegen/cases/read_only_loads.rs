// Shared references go through the read-only cache, also from inside a struct.
use cuda_std::{kernel, thread};

pub struct View<'a>(&'a [u32]);

#[kernel]
pub unsafe fn gather(plain: &[u32], wrapped: View, single: &u32, out: *mut u32) {
    let i = thread::index_1d() as usize;
    unsafe {
        out.write(plain[i]);
        out.add(1).write(wrapped.0[i]);
        out.add(2).write(*single);
    }
}
//@ 3 of: ld\.global\.nc
// The counts are for one body.
//@ flags: --disable-pass fast-path
