//! The versions that must agree: the driver's library, its kernel module, and the PTX.

use std::{fs, path::Path};

/// `580.65.06` for a library that resolves to libcuda.so.580.65.06. WSL's has no such name.
pub fn library_version(libcuda: &Path) -> Option<String> {
    let file = libcuda.canonicalize().ok()?;
    let version = file.file_name()?.to_str()?.strip_prefix("libcuda.so.")?;
    is_driver_version(version).then(|| version.into())
}

/// The version of the loaded kernel module, with `root` standing for `/`.
pub fn kernel_module_version(root: &Path) -> Option<String> {
    ["sys/module/nvidia/version", "proc/driver/nvidia/version"].iter().find_map(|file| {
        let text = fs::read_to_string(root.join(file)).ok()?;
        text.split_whitespace().find(|word| is_driver_version(word)).map(Into::into)
    })
}

fn is_driver_version(text: &str) -> bool {
    text.split_once('.').is_some_and(|(major, _)| major.len() >= 3)
        && text.split('.').all(|part| part.parse::<u32>().is_ok())
}

/// The newest PTX that a driver for this CUDA release takes, from the PTX ISA's release history.
pub fn newest_ptx((major, minor): (u32, u32)) -> (u32, u32) {
    match (major, minor) {
        // 12.6 brought no new version.
        (12, 6..) => (8, minor - 1),
        _ => (major.saturating_sub(4), minor),
    }
}

/// The first CUDA release whose driver takes this PTX.
pub fn cuda_for_ptx((major, minor): (u32, u32)) -> (u32, u32) {
    (major + 4, if major == 8 && minor >= 6 { minor + 1 } else { minor })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ptx_and_cuda_versions_correspond() {
        for (cuda, ptx) in [
            ((11, 8), (7, 8)),
            ((12, 5), (8, 5)),
            ((12, 8), (8, 7)),
            ((12, 9), (8, 8)),
            ((13, 0), (9, 0)),
            ((13, 3), (9, 3)),
        ] {
            assert_eq!((newest_ptx(cuda), cuda_for_ptx(ptx)), (ptx, cuda));
        }
        assert_eq!(newest_ptx((12, 6)), (8, 5));
    }
}
