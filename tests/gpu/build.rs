use cuda_builder::{CudaBuilder, NvvmArch};
use std::{env, path::PathBuf};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    let exact = CudaBuilder::new("kernels").fma_contraction(false);
    let variants = [
        ("default", CudaBuilder::new("kernels")),
        ("exact", exact.clone()),
        ("dev", exact.clone().release(false)),
        ("modern", exact.arch(NvvmArch::Compute100)),
    ];
    for (name, builder) in variants {
        builder.copy_to(out.join(format!("{name}.ptx"))).build().unwrap();
    }
}
