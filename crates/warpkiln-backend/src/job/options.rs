use serde::{Deserialize, Serialize};
use warpkiln_toolkit::NvvmArch;

/// How to compile a module.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Options {
    pub arch: NvvmArch,
    /// Let libnvvm optimise.
    pub nvvm_opts: bool,
    /// Flush single-precision subnormals to zero.
    pub ftz: bool,
    /// Approximate single-precision square roots.
    pub fast_sqrt: bool,
    /// Approximate single-precision division.
    pub fast_div: bool,
    /// Fuse a multiply and an add, rounding once.
    pub fma_contraction: bool,
    /// Replace the `libm` crate's functions with libdevice's, where only the last digits differ.
    pub override_libm: bool,
    /// Report a panic's message and place before trapping.
    pub panic_messages: bool,
    /// Put read-only statics in constant memory, as far as they fit.
    pub use_constant_memory: bool,
    /// Record each instruction's file and line.
    pub line_info: bool,
    /// Describe the variables of the user's own packages to a debugger, and leave their functions unoptimised.
    pub variables: bool,
    /// Compile the visible functions, and no kernel, for C++ to call. This name sets its symbols apart from another's.
    pub library: Option<String>,
    /// Each thread's stack in bytes, in place of the back end's estimate.
    pub stack_size: Option<u64>,
    /// The heap in bytes, in place of a size that suits the GPU.
    pub heap_size: Option<u64>,
    /// The names of optimisations to skip.
    pub disabled_passes: Vec<String>,
    /// The names of passes after which to write the module into [`Job::dumps`](super::Job::dumps), or `all`.
    pub dumped_passes: Vec<String>,
    /// Run LLVM's verifier after every pass, and not just the last.
    pub verify_each_pass: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            arch: NvvmArch::default(),
            nvvm_opts: true,
            ftz: false,
            fast_sqrt: false,
            fast_div: false,
            fma_contraction: false,
            override_libm: false,
            panic_messages: true,
            use_constant_memory: false,
            line_info: false,
            variables: false,
            library: None,
            stack_size: None,
            heap_size: None,
            disabled_passes: Vec::new(),
            dumped_passes: Vec::new(),
            verify_each_pass: false,
        }
    }
}
