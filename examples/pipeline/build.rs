fn main() {
    cuda_builder::CudaBuilder::new("kernels").embed().unwrap();
}
