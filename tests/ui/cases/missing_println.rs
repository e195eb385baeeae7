#![no_std]
#[cuda_std::kernel]
pub fn greet() {
    println!("hello");
}
//@ error: use cuda_std::println;
