fn main() {
    // A doctest's closures have no code for a GPU.
    println!("cargo::rustc-env=WARPKILN_DEVICE=cpu");
    cuda_builder::CudaBuilder::new("kernels").embed().unwrap();
}
