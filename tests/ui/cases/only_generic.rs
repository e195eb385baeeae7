#[cuda_std::kernel]
pub fn generic<T>(_: T) {}
//@ error: has only generic kernels.*\nhelp: list the instances
