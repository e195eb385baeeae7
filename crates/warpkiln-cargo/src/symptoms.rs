//! What a tool's exit status and output show about the machine.

use std::{os::unix::process::ExitStatusExt, process::ExitStatus};

const SIGKILL: i32 = 9;

pub fn was_killed(status: ExitStatus) -> bool {
    status.signal() == Some(SIGKILL)
}

/// The tools remove their partial files, so only their words show it afterwards.
pub fn says_disk_is_full(log: &str) -> bool {
    // lld writes through a memory map, where a full disk is a bus error.
    [
        "No space left on device",
        "Disk quota exceeded",
        "Quota exceeded",
        "ld terminated with signal 7",
    ]
    .iter()
    .any(|words| log.contains(words))
}
