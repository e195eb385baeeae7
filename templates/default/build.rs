fn main() {
    // `.cubins(&[cuda_builder::NvvmArch::Compute90])` adds machine code, which loads faster than PTX.
    cuda_builder::CudaBuilder::new("kernels").embed().unwrap();
}
