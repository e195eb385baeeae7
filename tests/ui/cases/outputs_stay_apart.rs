// Each of these would give two references to one element.
use cuda_std::prelude::*;

#[kernel]
pub fn two_borrows(mut first: Output<u32>) {
    let (a, b) = (first.own(), first.own());
    drop((a, b));
}
//@ error: cannot borrow `first` as mutable more than once
#[kernel]
pub fn two_passes(second: Output2d<u32>) {
    let (a, b) = (second.into_iter(), second.into_iter());
    drop((a, b));
}
//@ error: use of moved value: `second`
#[kernel]
pub fn borrow_and_pass(mut third: OutputChunks<u32, 4>) {
    let (a, b) = (third.iter_mut(), third.into_iter());
    drop((a, b));
}
//@ error: cannot move out of `third` because it is borrowed
#[kernel]
pub fn cloned(fourth: Output<u32>) {
    let _ = fourth.clone();
}
//@ error: no method named `clone` found for struct `(cuda_std::)?Output<
#[kernel]
pub fn indexed(mut fifth: Output<u32>) {
    fifth[0] = 1;
}
//@ error: an `Output` cannot be indexed
#[kernel]
pub fn forged(pointer: *mut u32) {
    let _ = Output::from_raw_parts(pointer, 1);
}
//@ error: call to unsafe function .*from_raw_parts
#[kernel]
pub fn sent(sixth: Output<u64>) {
    fn to_another_thread(_: impl Send) {}
    to_another_thread(sixth);
}
//@ error: `\*mut u64` cannot be sent between threads
#[kernel]
pub fn kept(seventh: Output<u32>) {
    let _: Option<(_, &'static mut u32)> = seventh.into_iter().next();
}
//@ error: lifetime may not live long enough
