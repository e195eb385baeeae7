//! Runs a job in a child process, so that a crash in LLVM or libnvvm is only an error.
//!
//! The child is the running program itself, since nothing else of ours need be installed. A
//! constructor takes it over before `main`, so none of the program's own code runs a second time.

use crate::{
    job::{Contents, Error, Job, Progress, Stage, TIME_LIMIT_SETTING},
    pipeline,
};
use serde::{Serialize, de::DeserializeOwned};
use std::{
    env, fs,
    io::{self, Read, Write},
    mem::MaybeUninit,
    os::unix::process::ExitStatusExt,
    path::Path,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};
use warpkiln_toolkit::IoContext;

const FOLDER_VARIABLE: &str = "WARPKILN_INTERNAL_JOB";
const JOB_FILE: &str = "job.json";
const OUTCOME_FILE: &str = "outcome.json";
/// The worker's exit status after it has printed an error. LLVM's fatal errors exit with 1.
const REPORTED: i32 = 74;
const DEFAULT_TIME_LIMIT_SECONDS: u64 = 1800;
/// Some passes recurse as deeply as an expression is long. Only the pages that they touch cost memory.
const STACK_BYTES: usize = 1 << 30;

/// 101 is the first priority that the toolchain does not reserve, so this precedes the program's
/// own constructors.
#[used]
#[unsafe(link_section = ".init_array.00101")]
static CONSTRUCTOR: extern "C" fn() = become_worker_if_asked;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);

impl Job {
    /// Compiles [`Self::archive`] to [`Self::ptx`] in a child process.
    pub fn run(&self) -> Result<Contents, Error> {
        ensure_linked_into_program()?;
        let limit = time_limit()?;
        let outcome = self.folder.join(OUTCOME_FILE);
        let _ = fs::remove_file(&outcome);
        save(&self.folder.join(JOB_FILE), self)?;
        Progress::clear(&self.folder);

        // Not `current_exe()`: the file may have been replaced since this program started.
        let program = Path::new("/proc/self/exe");
        let mut child = Command::new(program)
            .env(FOLDER_VARIABLE, &self.folder)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .cannot("start the compiler through", program)?;
        let mut stderr = child.stderr.take().expect("stderr is piped");
        let (finished, log) = mpsc::channel();
        thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = stderr.read_to_end(&mut bytes);
            finished.send(String::from_utf8_lossy(&bytes).into_owned())
        });
        let log = self.wait_showing_progress(&log, limit);
        if log.is_err() {
            let _ = child.kill();
        }
        let status = child.wait().cannot("wait for", program)?;

        if status.success()
            && let Some(outcome) = restore(&outcome)
        {
            return outcome;
        }
        if let Ok(log) = &log {
            // The worker had an answer but could not save it, and has said why.
            if status.code() == Some(REPORTED) {
                return Err(Error::System(log.trim_end().into()));
            } else if status.signal() == Some(libc::SIGKILL) {
                return Err(Error::System(
                    "the compiler was killed, as happens when memory runs out\n\
                     help: build again; if it recurs, free some memory"
                        .into(),
                ));
            }
        }
        let (stage, pass) = self.current_pass();
        let kept = match stage {
            Stage::Link => self.archive(),
            Stage::Libnvvm => self.nvvm_ir(),
            Stage::Check => self.ptx(),
            _ => self.bitcode(),
        };
        Err(match log {
            Ok(log) => Error::Crashed { stage, pass, status: status.to_string(), log, kept },
            Err(_) => Error::TimedOut { stage, seconds: limit.as_secs(), kept },
        })
    }

    fn wait_showing_progress(
        &self,
        log: &mpsc::Receiver<String>,
        limit: Duration,
    ) -> Result<String, mpsc::RecvTimeoutError> {
        let start = Instant::now();
        loop {
            match log.recv_timeout(PROGRESS_INTERVAL.min(limit.saturating_sub(start.elapsed()))) {
                Err(mpsc::RecvTimeoutError::Timeout) if start.elapsed() < limit => {
                    let (stage, seconds) = (self.current_pass().0, start.elapsed().as_secs());
                    _ = writeln!(
                        io::stderr(),
                        "warpkiln: still compiling after {seconds} s, in the `{stage}` stage"
                    );
                }
                outcome => return outcome,
            }
        }
    }

    fn current_pass(&self) -> (Stage, String) {
        let latest = Progress::of_job_in(&self.folder).pop();
        latest.map_or((Stage::Link, "link".into()), |progress| (progress.stage, progress.pass))
    }
}

extern "C" fn become_worker_if_asked() {
    let Some(folder) = env::var_os(FOLDER_VARIABLE) else { return };
    // SAFETY: this only asks the kernel to end us if the parent dies.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
    let work = move || {
        let folder = Path::new(&folder);
        let job: Job = restore(&folder.join(JOB_FILE)).expect("the parent wrote the job");
        save(&folder.join(OUTCOME_FILE), &pipeline::run(&job))
    };
    let worker = thread::Builder::new().name("warpkiln".into()).stack_size(STACK_BYTES).spawn(work);
    let status = match worker.map(|worker| worker.join()) {
        Ok(Ok(Ok(()))) => 0,
        Ok(Ok(Err(error))) => report(&error),
        Ok(Err(_panic_already_printed)) => 101,
        Err(error) => report(&format!("cannot reserve {STACK_BYTES} bytes of stack: {error}")),
    };
    // SAFETY: every file is closed. `_exit` skips the destructors of a program that never started.
    unsafe { libc::_exit(status) }
}

fn report(error: &dyn std::fmt::Display) -> i32 {
    eprintln!("{error}");
    REPORTED
}

/// Inside a shared library, running the program again would run its `main`, not our constructor.
fn ensure_linked_into_program() -> Result<(), Error> {
    let image_of = |address: usize| {
        let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
        // SAFETY: `dladdr` only compares the address, and a zeroed `Dl_info` is valid.
        unsafe {
            libc::dladdr(address as _, info.as_mut_ptr());
            info.assume_init().dli_fbase
        }
    };
    // SAFETY: `getauxval` has no preconditions.
    let program_headers = unsafe { libc::getauxval(libc::AT_PHDR) } as usize;
    // Taking the address also keeps the linker from dropping the constructor.
    if image_of(std::hint::black_box(&raw const CONSTRUCTOR) as usize) == image_of(program_headers)
    {
        return Ok(());
    }
    Err(Error::System(
        "kernels cannot be built from inside a shared library or a procedural macro\n\
         help: build them in build.rs, or run `warpkiln build`"
            .into(),
    ))
}

fn time_limit() -> Result<Duration, Error> {
    let text = env::var_os(TIME_LIMIT_SETTING).unwrap_or_default();
    let text = text.to_string_lossy();
    match text.trim().parse() {
        Ok(0) => Ok(Duration::MAX),
        Ok(seconds) => Ok(Duration::from_secs(seconds)),
        Err(_) if text.is_empty() => Ok(Duration::from_secs(DEFAULT_TIME_LIMIT_SECONDS)),
        Err(_) => Err(Error::System(format!(
            "{TIME_LIMIT_SETTING} is `{text}`\nhelp: set it to a whole number of seconds, or to 0 for no limit"
        ))),
    }
}

fn save(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let json = serde_json::to_vec(value).map_err(std::io::Error::from);
    Ok(json.and_then(|json| fs::write(path, json)).cannot("write", path)?)
}

fn restore<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
