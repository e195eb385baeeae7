use anyhow::{Context, Result};
use std::{
    env,
    ffi::{OsStr, OsString},
    fs::File,
    io::{ErrorKind, Read},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Command, ExitCode},
};
use warpkiln_driver::{Driver, Loader, Search};

#[derive(clap::Args)]
#[command(after_help = "Example: warpkiln exec -- python train.py")]
pub struct Arguments {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<OsString>,
}

/// Becomes the program, so its signals and its exit status need no passing on.
pub fn run(Arguments { command: words }: Arguments) -> Result<ExitCode> {
    let mut command = match Driver::load(&Search::current()) {
        Ok(driver) => with_driver(&driver, &words[0])?,
        Err(error) if error.is_no_gpu() => {
            eprintln!("warpkiln: running without a driver: {error}");
            Command::new(&words[0])
        }
        Err(error) => return Err(error.into()),
    };
    let error = command.args(&words[1..]).exec();
    eprintln!("error: cannot run `{}`: {error}", words[0].display());
    // As a shell reports it.
    Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
}

/// A command for `program` that will get `driver`.
pub fn with_driver(driver: &Driver, program: &OsStr) -> Result<Command> {
    let variables =
        driver.files().variables().context("cannot make links to the driver's libraries")?;
    let loader =
        Loader { library_path: env::split_paths(&variables[0].1).collect(), ..Loader::current() };
    let mut command = Command::new(program);
    command.envs(variables);
    // An RPATH or a preloaded stub comes before the library path. Preloading beats both, but it loads
    // the driver into every child process, so it is the last resort.
    if loader.could_miss(&executable_of(program).unwrap_or_default(), driver.path()) {
        let names = [driver.path().to_owned(), loader.library_path[0].join("libcuda.so.1")];
        let mut preload = names.into_iter().find(|name| !name.to_string_lossy().contains([' ', ':'])).context(
            "the driver must be preloaded, and LD_PRELOAD cannot hold its path\nhelp: set WARPKILN_CACHE to a folder with no space or colon in its name",
        )?.into_os_string();
        if let Some(others) = env::var_os("LD_PRELOAD") {
            preload.extend([OsStr::new(":"), &others]);
        }
        command.env("LD_PRELOAD", preload);
    }
    Ok(command)
}

/// The file that the kernel ends up running for `program`: for a script, its interpreter.
pub fn executable_of(program: &OsStr) -> Option<PathBuf> {
    const SCRIPT_DEPTH: usize = 4;
    let mut file = which::which(program)
        .ok()
        .or_else(|| Some(PathBuf::from(program)).filter(|file| file.is_file()))?;
    for _ in 0..SCRIPT_DEPTH {
        let mut start = Vec::new();
        File::open(&file).and_then(|file| file.take(256).read_to_end(&mut start)).ok()?;
        let Some(line) = start.strip_prefix(b"#!").map(String::from_utf8_lossy) else { break };
        let mut words = line.lines().next()?.split_whitespace();
        file = match words.next()? {
            env if env.ends_with("/env") => {
                which::which(words.find(|word| !word.starts_with('-') && !word.contains('='))?)
                    .ok()?
            }
            interpreter => interpreter.into(),
        };
    }
    Some(file)
}
