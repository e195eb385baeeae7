use cuda_builder::{CudaBuilder, NvvmArch};

fn main() {
    // The driver takes about ten seconds over this module's PTX. Add your own GPU to the list.
    CudaBuilder::new("kernels")
        .arch(NvvmArch::Compute75)
        .cubins(&[NvvmArch::Compute80, NvvmArch::Compute90])
        .embed()
        .unwrap();
}
