// However its lifetime was come by, a reference into shared memory cannot leave the thread.
use cuda_std::{atomic::SharedAtomic, prelude::*, shared, warp};

fn keep_in_a_static<T: Sync + 'static>(_: T) {}

#[kernel]
pub fn keep() {
    let cells: &'static [SharedAtomic<u32>] = Box::leak(Box::new(shared![u32; 100])).as_atomics();
    keep_in_a_static(cells);
    warp::broadcast(&cells[0], 0);
}
//@ error: cannot be shared between threads safely\n +--> .*src/lib.rs:9
//@ error: cannot be shared between threads safely\n +--> .*src/lib.rs:10
