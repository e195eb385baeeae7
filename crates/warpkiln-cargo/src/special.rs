//! All that Warpkiln knows about particular crates: those that ask which machine they are on, and know no GPU.

use crate::sysroot::STAND_IN_ARCHITECTURE;

/// Each package, with the cfgs that it needs in order to compile for the GPU as for Linux.
const CRATES: [(&str, &[&str]); 4] = [
    ("libc", &[STAND_IN_ARCHITECTURE]),
    ("linux-raw-sys", &[STAND_IN_ARCHITECTURE]),
    // Its build script takes the list of operating systems for the name of one.
    ("rustix", &[STAND_IN_ARCHITECTURE, "linux_like", "linux_kernel", "linux_raw_dep"]),
    // It only has to be told that this is Linux.
    ("getrandom", &[]),
];

/// None for any other package.
pub fn cfgs_of(package: &str) -> Option<&'static [&'static str]> {
    CRATES.iter().find(|(name, _)| *name == package).map(|(_, cfgs)| *cfgs)
}
