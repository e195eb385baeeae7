use cuda_builder::{CudaBuilder, DebugInfo, NvvmArch};
use std::{
    fs,
    path::{Path, PathBuf},
};
use warpkiln_toolkit::{Environment, IoContext, Toolkit, store};

const DEBUGGING: &str = "Debugging the compiler";

#[derive(clap::Args)]
#[command(
    after_help = "Example: warpkiln build --manifest-path kernels/Cargo.toml --arch sm_90 --out kernels.ptx"
)]
pub struct Arguments {
    /// Where to write the PTX; without it, the PTX stays in the target folder. The path is printed
    #[arg(long, short, value_name = "FILE.ptx")]
    out: Option<PathBuf>,
    /// Also assemble the PTX with ptxas, into this file
    #[arg(long, value_name = "FILE.cubin")]
    cubin: Option<PathBuf>,
    /// Also write the NVVM IR that libnvvm was given, to this file
    #[arg(long, value_name = "FILE.ll")]
    nvvm_ir: Option<PathBuf>,
    /// In place of PTX, write the #[externally_visible] functions as LTOIR, for nvcc to link with C++ kernels
    #[arg(long, value_name = "FILE.ltoir", conflicts_with_all = ["out", "cubin", "nvvm_ir"])]
    ltoir: Option<PathBuf>,
    /// Also write a C++ header that declares them
    #[arg(long, value_name = "FILE.h", requires = "ltoir")]
    header: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

/// What to compile, and how.
#[derive(clap::Args)]
pub struct Options {
    /// The Cargo.toml of a program with `compile_kernels!`, or of a kernel crate
    #[arg(long, value_name = "PATH", default_value = "Cargo.toml")]
    manifest_path: PathBuf,
    /// The oldest GPU to run on, such as sm_90 [default: WARPKILN_ARCH, or else sm_75]
    #[arg(long)]
    arch: Option<NvvmArch>,
    /// Use the dev profile: overflow checks, debug assertions and line information
    #[arg(long)]
    dev: bool,
    /// Record files and lines, for compute-sanitizer and Nsight Compute
    #[arg(long)]
    line_info: bool,
    /// Also record variables, for cuda-gdb, and leave your own functions unoptimised
    #[arg(long)]
    debug: bool,
    /// Link CUDA C++ that the kernels call: a .cu file, LTOIR, or a fatbin or an object with LTOIR in it
    #[arg(long, value_name = "FILE")]
    link: Vec<PathBuf>,
    /// An argument for nvcc, such as -Iinclude
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    nvcc_arg: Vec<String>,
    /// The stack that each thread needs, in place of the build's estimate
    #[arg(long, value_name = "BYTES")]
    stack_size: Option<u64>,
    /// The heap that all threads need together, in place of a size that suits the GPU
    #[arg(long, value_name = "BYTES")]
    heap_size: Option<u64>,
    /// Fuse multiplies with adds, so that floats round once and not as on the host
    #[arg(long, overrides_with = "no_fma")]
    fma: bool,
    /// Do not fuse them [default]
    #[arg(long)]
    no_fma: bool,
    /// Flush f32 subnormals to zero
    #[arg(long)]
    ftz: bool,
    /// Approximate f32 square roots
    #[arg(long)]
    fast_sqrt: bool,
    /// Approximate f32 division
    #[arg(long)]
    fast_div: bool,
    /// Replace the libm crate's functions with libdevice's, which are faster and differ in the last digits
    #[arg(long, overrides_with = "keep_libm")]
    override_libm: bool,
    /// Keep the libm crate's own code [default]
    #[arg(long)]
    keep_libm: bool,
    /// Make a panic a bare trap, with no message
    #[arg(long)]
    trap_only: bool,
    /// Put read-only statics in constant memory, as many as fit
    #[arg(long)]
    constant_memory: bool,
    /// Skip an optimisation that `warpkiln passes` lists, or `all`
    #[arg(long, value_name = "PASS", value_delimiter = ',', help_heading = DEBUGGING)]
    disable_pass: Vec<String>,
    /// Write the module as it is after a pass, or after `all`
    #[arg(long, value_name = "PASS", value_delimiter = ',', help_heading = DEBUGGING)]
    dump_after: Vec<String>,
    /// Where those files go
    #[arg(long, value_name = "FOLDER", default_value = "passes", help_heading = DEBUGGING)]
    dump_to: PathBuf,
    /// Run LLVM's verifier after every pass
    #[arg(long, help_heading = DEBUGGING)]
    verify_each_pass: bool,
    /// Arguments for cargo, such as --features or --locked
    #[arg(last = true, value_name = "CARGO_ARGS")]
    cargo: Vec<String>,
}

impl Options {
    pub fn builder(&self) -> CudaBuilder {
        let mut builder = CudaBuilder::new(&self.manifest_path)
            .release(!self.dev)
            .generate_line_info(self.line_info || self.dev)
            .fma_contraction(self.fma)
            .ftz(self.ftz)
            .fast_sqrt(self.fast_sqrt)
            .fast_div(self.fast_div)
            .override_libm(self.override_libm)
            .panic_messages(!self.trap_only)
            .use_constant_memory_space(self.constant_memory)
            .disable_passes(&self.disable_pass)
            .dump_after(&self.dump_after, &self.dump_to)
            .verify_each_pass(self.verify_each_pass)
            .debug(if self.debug { DebugInfo::Full } else { DebugInfo::None })
            .nvcc_args(&self.nvcc_arg)
            .build_args(&self.cargo);
        builder = self.link.iter().fold(builder, CudaBuilder::link);
        if let Some(arch) = self.arch {
            builder = builder.arch(arch);
        }
        if let Some(bytes) = self.stack_size {
            builder = builder.stack_size(bytes);
        }
        if let Some(bytes) = self.heap_size {
            builder = builder.heap_size(bytes);
        }
        builder
    }
}

/// A program may have chosen it itself.
pub fn arch_of(ptx: &Path) -> anyhow::Result<NvvmArch> {
    let text = fs::read_to_string(ptx).cannot("read", ptx)?;
    let target = text.lines().find_map(|line| line.strip_prefix(".target ")?.split(',').next());
    Ok(target.unwrap_or_default().parse()?)
}

pub fn run(env: &Environment, arguments: Arguments) -> anyhow::Result<()> {
    let mut builder = arguments.options.builder();
    if let Some(path) = &arguments.ltoir {
        let library = builder.build_for_cpp()?;
        if let Some(header) = &arguments.header {
            store::write(
                header,
                &crate::header::generate(&arguments.options.manifest_path, &library.functions)?,
            )?;
        }
        store::write(path, &library.ltoir)?;
        println!("{}", path.display());
        return Ok(());
    }
    if let Some(path) = &arguments.nvvm_ir {
        builder = builder.final_module_path(path);
    }
    let mut ptx = builder.build()?;
    if let Some(cubin) = &arguments.cubin {
        // Before `--out` is touched, so that a failure in ptxas leaves it whole.
        store::write(cubin, &Toolkit::find(env)?.assemble(&ptx, arch_of(&ptx)?)?)?;
    }
    if let Some(out) = arguments.out {
        store::write(&out, &fs::read(&ptx).cannot("read", &ptx)?)?;
        ptx = out;
    }
    println!("{}", ptx.display());
    Ok(())
}
