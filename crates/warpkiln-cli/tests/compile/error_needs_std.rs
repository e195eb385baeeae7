extern crate std;
//@ error: a GPU has `core` and `alloc` but no `std`
