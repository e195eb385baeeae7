// Shared memory lends no reference and holds only what any bits are. Constant memory is not written, and
// nothing that points into a thread's stack goes to another thread.
use cuda_std::{Constant, block, constant, kernel, shared, warp};

#[kernel]
pub fn reference() {
    let _: &mut u32 = &mut shared![u32; 4][0];
}
//@ error: shared memory cannot be indexed
#[kernel]
pub fn invalid_bits() {
    let _ = (shared![bool; 4], shared::dynamic::<&u8>());
}
//@ error: bool: (cuda_std::)?(bytemuck::)?Pod
//@ error: &u8: (cuda_std::)?(bytemuck::)?Pod
#[constant]
static LIMIT: Constant<u32> = Constant::new(1);
#[kernel]
pub fn write_constant() {
    *LIMIT = 2;
}
//@ error: cannot assign to data in dereference of `.*Constant<u32>`
#[kernel]
pub fn stack_across_block(first: u32) {
    block::reduce(&first, |a, _| a);
}
//@ error: `first` does not live long enough
#[kernel]
pub fn stack_across_warp(second: u32) {
    warp::broadcast(&second, 0);
}
//@ error: `second` does not live long enough
#[kernel]
pub fn unchecked_mask() {
    warp::sync_warp(1);
}
//@ error: call to unsafe function .*sync_warp
