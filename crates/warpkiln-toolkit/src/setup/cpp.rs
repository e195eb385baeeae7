//! Installs what compiles and links CUDA C++ for the GPU.

use super::{LICENCE_NOTICE, client::Package, copy_tree, install};
use crate::{CppTools, Environment, Result, Toolkit, cpp, cuda, pins::PINS, store};
use std::path::Path;

const CICC: &str = "nvvm/bin/cicc";
/// nvcc learns its layout from this file, and each packager's differs.
const PROFILE: &str = r#"TOP = $(_HERE_)/..
CICC_PATH = $(TOP)/nvvm/bin
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
INCLUDES += "-I$(TOP)/include" $(_SPACE_)
SYSTEM_INCLUDES += "-isystem" "$(TOP)/include/cccl" $(_SPACE_)
"#;

/// Returns nvcc and nvJitLink for that toolkit, after installing them if it has none and the cache has none.
pub fn ensure_cpp_tools(env: &Environment, toolkit: &Toolkit) -> Result<CppTools> {
    let release = toolkit.release;
    if let Ok(tools) = CppTools::open(&toolkit.root, release) {
        return Ok(tools);
    }
    let is_whole = |folder: &Path| CppTools::open(folder, release).is_ok();
    store::populate(&cpp::install_folder(&env.cache()?, release)?, is_whole, |folder| {
        eprintln!("warpkiln: {LICENCE_NOTICE}");
        install(env, &Package::Cpp(PINS.cuda.get(release)?), folder, |root| {
            let CppTools { root, libnvjitlink, .. } = CppTools::open(root, release)?;
            // conda keeps the headers apart from those of other packages.
            let mut places =
                store::entries_named(&root.join("targets"), "").into_iter().chain([root.clone()]);
            let headers = places
                .find(|place| place.join("include/cuda_runtime.h").is_file())
                .ok_or("it has no headers")?;
            copy_tree(&headers.join("include"), &folder.join("include"))?;
            copy_tree(&libnvjitlink, &folder.join("lib64").join(cpp::library_name(release)))?;
            [cpp::NVCC, CICC, cuda::LIBDEVICE]
                .iter()
                .try_for_each(|file| copy_tree(&root.join(file), &folder.join(file)))?;
            store::write(&folder.join("bin/nvcc.profile"), PROFILE.as_bytes())
                .map_err(|error| error.to_string())
        })
    })?;
    CppTools::find(env, toolkit)
}
