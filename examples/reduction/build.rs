use cuda_builder::CudaBuilder;
use std::{env, path::PathBuf};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    CudaBuilder::new("kernels").copy_to(out.join("kernels.ptx")).build().unwrap();
}
