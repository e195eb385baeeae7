use cuda_builder::{CudaBuilder, NvvmArch::*};

fn main() {
    let builder = CudaBuilder::new("../device/typed");
    builder.clone().arch(Compute75).cubins(&[Compute80, Compute90]).embed().unwrap();
    builder.arch(Compute90).embed_as("hopper").unwrap();
    CudaBuilder::new("../device/defaults").arch(Compute75).embed_as("defaults").unwrap();
}
