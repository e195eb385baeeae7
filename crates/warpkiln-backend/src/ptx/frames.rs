//! Tells a kernel's stack guard how large its frame is. Before libnvvm that is only known from above, and a guard that
//! went by too large a frame would report an overflow from beyond the top of the stack.

use warpkiln_ptx::{Function, Kind};

/// The end of the assembly in `cuda_std` that finds the top of the stack.
const PLACEHOLDER: &str = ", 0x00000000;";

pub fn state_size(function: &mut Function) {
    let Some(size) = function.frame_size().map(|bytes| format!(", {bytes};")) else { return };
    for statement in function.body.iter_mut().filter(|each| each.kind == Kind::Assembly) {
        if statement.text.contains("%frame") {
            statement.text = statement.text.replace(PLACEHOLDER, &size).into();
        }
    }
}
