mod for_macros;
mod host_program;
mod run;

use crate::{
    CudaBuilderError, NvvmArch, Result, cargo::watch::Inputs, cpp, embed, host::Pins,
    kernel_crate::KernelCrate,
};
use serde::{Deserialize, Serialize};
use std::{
    path::{Path, PathBuf},
    process::Command,
};
use warpkiln_backend::Options;
use warpkiln_toolkit::{Compiler, Environment};

/// An intermediate file to write beside the PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EmitOption {
    /// The NVVM IR that libnvvm was given, as `.ll`.
    LlvmIr,
    /// The same module as bitcode of rustc's LLVM, as `.bc`.
    Bitcode,
}

/// How much the PTX says about its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DebugInfo {
    /// Only what [`CudaBuilder::generate_line_info`] asks for.
    None,
    /// Each instruction's file and line.
    LineTables,
    /// Also the variables of your own packages, for cuda-gdb. Their functions are not optimised.
    Full,
}

/// Rust functions for C++ kernels to call. See [`CudaBuilder::build_for_cpp`].
#[derive(Clone, Debug)]
pub struct DeviceLibrary {
    /// The contents of the file to give nvcc's device link.
    pub ltoir: Vec<u8>,
    /// The names of the functions.
    pub functions: Vec<String>,
}

/// Compiles one kernel crate to one PTX module.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use = "nothing happens until `build` is called"]
pub struct CudaBuilder {
    kernel_crate: KernelCrate,
    copy_to: Option<PathBuf>,
    final_module_path: Option<PathBuf>,
    dump_folder: Option<PathBuf>,
    emit: Vec<EmitOption>,
    arch: Option<NvvmArch>,
    release: Option<bool>,
    may_differ: Vec<String>,
    debug: DebugInfo,
    line_info: Option<bool>,
    build_args: Vec<String>,
    cubins: Option<Vec<NvvmArch>>,
    cpp: cpp::Sources,
    optix: bool,
    options: Options,
}

impl CudaBuilder {
    /// Takes the kernel crate's folder, or its Cargo.toml.
    pub fn new(kernel_crate: impl AsRef<Path>) -> Self {
        Self::of(KernelCrate::At(kernel_crate.as_ref().into()))
    }

    /// In a build script: takes the kernel crate by its package name, wherever cargo has put it. The script's own
    /// package must depend on it. A library that is published or vendored needs this.
    pub fn for_dependency(package: &str) -> Self {
        Self::of(KernelCrate::Dependency(package.into()))
    }

    fn of(kernel_crate: KernelCrate) -> Self {
        Self {
            kernel_crate,
            copy_to: None,
            final_module_path: None,
            dump_folder: None,
            emit: Vec::new(),
            arch: None,
            release: None,
            may_differ: Vec::new(),
            debug: DebugInfo::None,
            line_info: None,
            build_args: Vec::new(),
            cubins: None,
            cpp: cpp::Sources::default(),
            optix: false,
            options: Options::default(),
        }
    }

    /// Where to put the PTX. A failed build leaves what is there as it was.
    pub fn copy_to(mut self, path: impl AsRef<Path>) -> Self {
        self.copy_to = Some(path.as_ref().into());
        self
    }

    /// The architecture to compile for. The default is what `WARPKILN_ARCH` names, or else
    /// `Compute75`, which runs on every GPU since Turing.
    pub fn arch(mut self, arch: NvvmArch) -> Self {
        self.arch = Some(arch);
        self
    }

    /// Also makes machine code for these GPUs, for [`Self::embed`]. They then load the module at once, where
    /// others have the driver compile its PTX. Code for sm_80 also runs on sm_86 and sm_89.
    ///
    /// The default is those in `WARPKILN_CUBINS` that can run the PTX.
    pub fn cubins(mut self, architectures: &[NvvmArch]) -> Self {
        self.cubins = Some(architectures.into());
        self
    }

    /// Adds arguments for cargo, such as `--locked`. In a build script the kernel crate gets the features that it
    /// has on the host, with no argument.
    pub fn build_args(mut self, arguments: &[impl AsRef<str>]) -> Self {
        self.build_args.extend(arguments.iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    /// Lets these features be on for only the host, or only the GPU. Name those that change nothing that a kernel
    /// does, such as `std`.
    pub fn features_may_differ(mut self, features: &[impl AsRef<str>]) -> Self {
        self.may_differ.extend(features.iter().map(|feature| feature.as_ref().to_owned()));
        self
    }

    /// Chooses cargo's `release` profile, or with `false` its `dev` profile, which has overflow checks and
    /// `debug_assert!`. The code is optimised either way.
    ///
    /// By default a build script gives each crate the checks that it has on the host. Elsewhere it is `true`.
    pub fn release(mut self, release: bool) -> Self {
        self.release = Some(release);
        self
    }

    /// Records each instruction's file and line, for compute-sanitizer and Nsight Compute. The code stays
    /// the same, but the PTX holds the sources' paths. By default it is on only with `release(false)`.
    pub fn generate_line_info(mut self, on: bool) -> Self {
        self.line_info = Some(on);
        self
    }

    /// How much the PTX says about its source. `WARPKILN_DEBUG`, which `warpkiln debug` sets, can ask for more.
    pub fn debug(mut self, debug: DebugInfo) -> Self {
        self.debug = debug;
        self
    }

    /// Links CUDA C++ with the kernels, which can then call its `extern "C" __device__` functions. It is a `.cu` file, or
    /// LTOIR, alone or in a fatbin, an object or an archive. This needs `warpkiln setup --cpp`.
    pub fn link(mut self, path: impl AsRef<Path>) -> Self {
        self.cpp.files.push((std::env::current_dir().unwrap_or_default(), path.as_ref().into()));
        self
    }

    /// Adds arguments for nvcc, such as `-Iinclude` or `-DTILE=16`, for each `.cu` file that is [linked](Self::link).
    pub fn nvcc_args(mut self, arguments: &[impl AsRef<str>]) -> Self {
        self.cpp.nvcc_args.extend(arguments.iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    /// The stack that each thread needs, in place of the build's estimate. It matters to kernels that recurse or
    /// call through pointers.
    ///
    /// The `warpkiln` crate raises the context's limit to this when the module is loaded. A program that loads it
    /// by other means must set that limit itself.
    pub fn stack_size(mut self, bytes: u64) -> Self {
        self.options.stack_size = Some(bytes);
        self
    }

    /// The heap that all threads need together, in place of a size that suits the GPU. It is set as
    /// [`Self::stack_size`] is.
    pub fn heap_size(mut self, bytes: u64) -> Self {
        self.options.heap_size = Some(bytes);
        self
    }

    /// Whether libnvvm optimises. On by default.
    pub fn nvvm_opts(mut self, on: bool) -> Self {
        self.options.nvvm_opts = on;
        self
    }

    /// Flushes `f32` subnormals to zero. Off by default.
    pub fn ftz(mut self, on: bool) -> Self {
        self.options.ftz = on;
        self
    }

    /// Approximates `f32` square roots. Off by default.
    pub fn fast_sqrt(mut self, on: bool) -> Self {
        self.options.fast_sqrt = on;
        self
    }

    /// Approximates `f32` division. Off by default.
    pub fn fast_div(mut self, on: bool) -> Self {
        self.options.fast_div = on;
        self
    }

    /// Fuses `a * b + c` into one operation with one rounding, as nvcc does and Rust does not. Off by
    /// default. `#[kernel(fma)]` does it for one kernel.
    pub fn fma_contraction(mut self, on: bool) -> Self {
        self.options.fma_contraction = on;
        self
    }

    /// Replaces the `libm` crate's functions with libdevice's, which are faster and differ in the last digits.
    /// Off by default.
    pub fn override_libm(mut self, on: bool) -> Self {
        self.options.override_libm = on;
        self
    }

    /// With `false`, a panic only traps: the launch fails with no message, and the module is smaller.
    /// On by default.
    pub fn panic_messages(mut self, on: bool) -> Self {
        self.options.panic_messages = on;
        self
    }

    /// Puts read-only statics in constant memory, as many as fit; the rest stay in global memory. That
    /// is faster only where a warp's threads read the same element. Off by default.
    pub fn use_constant_memory_space(mut self, on: bool) -> Self {
        self.options.use_constant_memory = on;
        self
    }

    /// Warpkiln cannot build OptiX programs, so with `true`, [`Self::build`] is an error.
    pub fn optix(mut self, on: bool) -> Self {
        self.optix = on;
        self
    }

    /// See [`EmitOption::LlvmIr`].
    pub fn emit_llvm_ir(self, on: bool) -> Self {
        self.emit(EmitOption::LlvmIr, on)
    }

    /// See [`EmitOption::Bitcode`].
    pub fn emit_llvm_bitcode(self, on: bool) -> Self {
        self.emit(EmitOption::Bitcode, on)
    }

    /// Writes the NVVM IR that libnvvm was given to `path`.
    pub fn final_module_path(mut self, path: impl AsRef<Path>) -> Self {
        self.final_module_path = Some(path.as_ref().into());
        self
    }

    /// Skips these optimisations of Warpkiln's, or with `all` every one. `warpkiln passes` lists their names.
    pub fn disable_passes(mut self, names: &[impl AsRef<str>]) -> Self {
        self.options.disabled_passes.extend(names.iter().map(|name| name.as_ref().to_owned()));
        self
    }

    /// Writes the module into `folder` as it is after each of these passes, or with `all` after every one. That is
    /// done even if a later pass fails.
    pub fn dump_after(mut self, names: &[impl AsRef<str>], folder: impl AsRef<Path>) -> Self {
        self.options.dumped_passes.extend(names.iter().map(|name| name.as_ref().to_owned()));
        self.dump_folder = Some(folder.as_ref().into());
        self
    }

    /// Runs LLVM's verifier after every pass, to find the one that breaks a module. Off by default.
    pub fn verify_each_pass(mut self, on: bool) -> Self {
        self.options.verify_each_pass = on;
        self
    }

    /// In a build script: [builds](Self::build) the crate, for `warpkiln::include_kernels!` to embed.
    ///
    /// An error in the kernels' source is not returned. `include_kernels!` reports it, as a compile error.
    pub fn embed(self) -> Result<()> {
        self.embed_as("kernels")
    }

    /// Likewise under a name, for a program with more than one module.
    pub fn embed_as(self, name: &str) -> Result<()> {
        let out_dir =
            Environment::current().path("OUT_DIR").ok_or(CudaBuilderError::NotInBuildScript)?;
        let folder = out_dir.join(format!("{name}.warpkiln"));
        match self.build_and(Some((&folder, name))) {
            Err(error) if error.is_in_source() => embed::write_error(&folder, &error),
            built => built.map(drop),
        }
    }

    /// Compiles the crate and returns the PTX file's path. In a build script it also tells cargo
    /// what to watch. Elsewhere it also takes a program that has `warpkiln::compile_kernels!`. It never downloads a toolkit.
    pub fn build(self) -> Result<PathBuf> {
        if self.cubins.as_ref().is_some_and(|cubins| !cubins.is_empty()) {
            return Err(CudaBuilderError::CubinsWithoutEmbed);
        }
        self.build_and(None)
    }

    /// Compiles the crate's `#[externally_visible]` functions, and none of its kernels, for C++ kernels to call.
    pub fn build_for_cpp(self) -> Result<DeviceLibrary> {
        if !self.cpp.files.is_empty() || self.debug != DebugInfo::None {
            return Err(CudaBuilderError::NotForLibrary);
        }
        self.build_library(&Environment::current())
    }

    /// `cargo clippy`, `cargo check` or the like, set up for this crate as the GPU sees it.
    pub fn cargo_command(&self, subcommand: &str) -> Result<Command> {
        let env = Environment::current();
        let (compiler, arch) = (Compiler::find(&env)?, self.chosen_arch(&env)?);
        let cargo = self.kernel_crate.open(
            &env,
            &compiler,
            arch,
            None,
            &Pins::new(),
            &mut Inputs::default(),
        )?;
        Ok(cargo.command(subcommand, self.release.unwrap_or(true), &self.build_args))
    }

    fn emit(mut self, option: EmitOption, on: bool) -> Self {
        self.emit.retain(|&other| other != option);
        self.emit.extend(on.then_some(option));
        self
    }

    fn chosen_arch(&self, env: &Environment) -> Result<NvvmArch> {
        Ok(self.arch.map_or_else(|| NvvmArch::from_environment(env), Ok)?)
    }
}
