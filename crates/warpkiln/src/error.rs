use crate::{
    calls::{DriverError, init::InitError},
    driver::{launch::LaunchError, module::LoadError, tensor_map::TensorMapError},
    runtime::panic::KernelPanic,
};
use std::fmt;

/// The result of anything on a [`Device`](crate::Device).
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong on a [`Device`](crate::Device). It prints as a message with a way to fix it, through `unwrap` and
/// `main` too.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// CUDA did not start.
    #[error(transparent)]
    Init(#[from] InitError),

    /// The module did not load.
    #[error(transparent)]
    Load(#[from] LoadError),

    /// The launch asks for more than the GPU has.
    #[error(transparent)]
    Launch(#[from] LaunchError),

    /// There is no such tensor map.
    #[error(transparent)]
    TensorMap(#[from] TensorMapError),

    /// A kernel panicked. On a GPU, the process can use that GPU no more.
    #[error("a kernel's {0}")]
    Panic(Box<KernelPanic>),

    /// On the CPU, threads wait for others that will never come, or at different calls.
    #[error("in kernel `{kernel}`, {report}")]
    Stuck {
        /// The kernel's name.
        kernel: &'static str,
        /// Which threads, and where.
        report: String,
    },

    /// On the CPU, threads race on shared memory or an output, or one reads shared memory that nothing has set.
    #[error("in kernel `{kernel}`, {report}")]
    Race {
        /// The kernel's name.
        kernel: &'static str,
        /// Which threads, and where.
        report: String,
    },

    /// A size, a shape or a setting that does not fit. Nothing was done.
    #[error("{0}")]
    Misuse(String),

    /// Any other refusal by the driver, or a fault in an earlier launch.
    #[error("cannot {doing}: {error}{}", help(*error))]
    Driver {
        /// What was asked.
        doing: &'static str,
        /// The driver's status.
        error: DriverError,
    },
}

fn help(error: DriverError) -> &'static str {
    match error {
        DriverError::OUT_OF_MEMORY => {
            "\nhelp: use smaller buffers, or see with `nvidia-smi` what else holds the GPU's memory"
        }
        DriverError::LAUNCH_OUT_OF_RESOURCES => {
            "\nhelp: the block needs more registers than there are; make it smaller, or give the kernel `max_threads`"
        }
        DriverError::ILLEGAL_ADDRESS
        | DriverError::MISALIGNED_ADDRESS
        | DriverError::INVALID_ADDRESS_SPACE
        | DriverError::HARDWARE_STACK_ERROR => {
            "\nhelp: an earlier kernel used a bad pointer; `compute-sanitizer` finds the line"
        }
        DriverError::ASSERT | DriverError::LAUNCH_FAILED | DriverError::ILLEGAL_INSTRUCTION => {
            "\nhelp: an earlier kernel panicked or trapped; if it was built trap-only, build it with panic messages"
        }
        _ => "",
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Returns an [`Error::Misuse`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::Error::Misuse(format!($($message)*)));
        }
    };
}
pub(crate) use require;
