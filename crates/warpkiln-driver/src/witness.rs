//! How a program shows `warpkiln gpu-check` that it has used the GPU.

use std::{env, fs, sync::Once};

/// The variable that names a file, which the first launch creates.
pub const SETTING: &str = "WARPKILN_LAUNCH_WITNESS";

/// Call it after a launch on a GPU.
#[inline]
pub fn note_launch() {
    static FIRST: Once = Once::new();
    // If this fails, so does the check.
    FIRST.call_once(|| drop(env::var_os(SETTING).map(|file| fs::write(file, ""))));
}
