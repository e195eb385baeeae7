//! All that Warpkiln knows about particular crates: those that compile for the GPU only if it passes for Linux.

/// Each package, with the further cfgs that it needs. A build script's copy of the package gets them too, so they must
/// be true of any Linux host.
const CRATES: [(&str, &[&str]); 3] = [
    ("libc", &[]),
    ("getrandom", &[]),
    // Its build script takes the list of operating systems for the name of one.
    ("rustix", &["linux_like", "linux_kernel", "linux_raw_dep"]),
];

/// None for any other package.
pub fn cfgs_of(package: &str) -> Option<&'static [&'static str]> {
    CRATES.iter().find(|(name, _)| *name == package).map(|(_, cfgs)| *cfgs)
}
