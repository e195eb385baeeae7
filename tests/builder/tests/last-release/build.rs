use cuda_builder::{CudaBuilder, NvvmArch};

fn main() {
    let builder = CudaBuilder::new("kernels").arch(NvvmArch::Compute75).fma_contraction(false).override_libm(false);
    builder.clone().stack_size(8192).cubins(&[NvvmArch::Compute90]).embed().unwrap();
    builder.release(true).panic_messages(false).embed_as("second").unwrap();
}
