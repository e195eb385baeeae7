//! The compiler that these macros run in.

use std::{env, fs};

/// Its arguments. In any other program, such as rust-analyzer's, there is no `--crate-name` among them.
pub fn arguments() -> Vec<String> {
    let expand = |argument: String| match argument.strip_prefix('@').map(fs::read_to_string) {
        Some(Ok(file)) => file.lines().map(String::from).collect(),
        _ => vec![argument],
    };
    let arguments = env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    arguments.flat_map(expand).collect()
}
