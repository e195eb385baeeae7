pub fn index() -> u32 {
    cuda_std::thread::index()
}
//@ error: `no_kernel` has no kernel\nhelp: mark a function
