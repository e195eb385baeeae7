//! The versions that must agree: the driver's library, its kernel module, and the PTX.

use crate::Driver;
use std::{collections::BTreeSet, fs, path::Path};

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

impl Driver {
    /// The exact steps to kernels that this driver loads, for when it has refused their PTX as too new.
    pub fn help_for_newer_ptx(&self) -> String {
        let gpus = self.gpus().unwrap_or_default().into_iter();
        help_for_newer_ptx(
            self.cuda_version(),
            gpus.map(|gpu| gpu.capability.0 * 10 + gpu.capability.1).collect(),
        )
    }
}

/// A driver loads the machine code of any toolkit with its own major version, but no PTX that is newer than itself.
fn help_for_newer_ptx(driver: (u32, u32), capabilities: BTreeSet<u32>) -> String {
    /// That of the PTX, unless `WARPKILN_ARCH` says otherwise.
    const DEFAULT_CAPABILITY: u32 = 75;
    let steps = |release: &str, settings: &str| {
        format!(
            "\n    warpkiln setup --cuda {release}\n    export WARPKILN_CUDA={release}{settings}\n  Then build again."
        )
    };
    match driver {
        (..12, _) => "help: upgrade the driver, to 525 or later".into(),
        (12, _) => {
            let oldest = capabilities.first().copied().unwrap_or(DEFAULT_CAPABILITY);
            let cubins =
                Vec::from_iter(capabilities.iter().map(|number| format!("sm_{number}"))).join(",");
            let cubins = if cubins.is_empty() { "sm_XX" } else { &cubins };
            let arch = if oldest < DEFAULT_CAPABILITY {
                format!(" WARPKILN_ARCH=sm_{oldest}")
            } else {
                String::new()
            };
            format!(
                "help: upgrade the driver, or embed machine code from CUDA 12.9, which every driver from 525 loads:{} \
                 A program that loads PTX by itself needs the file from `warpkiln build --arch sm_{oldest} --cubin FILE` instead.",
                steps("12.9", &format!(" WARPKILN_CUBINS={cubins}{arch}"))
            )
        }
        (major, _) => format!(
            "help: upgrade the driver, or use an older toolkit:{}",
            steps(&format!("{major}.0"), "")
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_driver_gets_steps_that_work_for_it() {
        let help =
            |driver, gpus: &[u32]| help_for_newer_ptx(driver, gpus.iter().copied().collect());
        assert!(
            help((12, 2), &[90, 80, 90])
                .contains("WARPKILN_CUDA=12.9 WARPKILN_CUBINS=sm_80,sm_90\n")
        );
        assert!(help((12, 4), &[70]).contains("WARPKILN_CUBINS=sm_70 WARPKILN_ARCH=sm_70\n"));
        assert!(help((13, 0), &[90]).contains("export WARPKILN_CUDA=13.0\n"));
        assert!(help((11, 8), &[80]).ends_with("525 or later"));
    }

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
