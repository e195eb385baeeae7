fn main() -> std::process::ExitCode {
    warpkiln_cli::main()
}
