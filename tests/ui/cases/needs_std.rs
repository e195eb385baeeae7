extern crate std;
//@ error: `needs_std` v0.0.0 needs `std`\n --> src/lib.rs:1:1
//@ error: a GPU has `core` and `alloc` but no `std`
