//! A copy of the `warpkiln` program for these tests to drive, since cargo builds only a package's own programs for them.

fn main() -> std::process::ExitCode {
    warpkiln_cli::main()
}
