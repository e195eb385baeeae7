use std::{fmt, path::PathBuf};

/// Why a build gave no PTX. It prints as a message with a way to fix it, through `unwrap` too.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum CudaBuilderError {
    #[error(
        "there is no kernel crate at {0}\nhelp: name the folder that holds its Cargo.toml; in build.rs the path is relative to that package's folder. A published package has lost such folders, so it uses `CudaBuilder::for_dependency`"
    )]
    CratePathDoesntExist(PathBuf),

    #[error(
        "found no dependency on `{0}`\nhelp: call `for_dependency` in a build script, with the name of a package under its `[dependencies]`"
    )]
    NoSuchDependency(String),

    #[error(
        "glam {0} has its `cuda` feature on the host and not on the GPU, so the two would lay its vectors out differently\n\
         help: give glam `features = [\"cuda\"]` in the kernel crate"
    )]
    GlamNotAligned(String),

    #[error(
        "`optix(true)` is not supported: Warpkiln builds CUDA kernels, not OptiX programs\nhelp: remove that call if the crate has only kernels"
    )]
    Optix,

    #[error(
        "`embed` works only in a build script, where cargo sets OUT_DIR\nhelp: elsewhere, call `build`"
    )]
    NotInBuildScript,

    #[error(
        "`build` gives only PTX, so `cubins` would do nothing\nhelp: call `embed`, or use `warpkiln build --cubin`"
    )]
    CubinsWithoutEmbed,

    #[error("PTX for {ptx} cannot become machine code for {}\nhelp: leave that out of `cubins`, or choose an older `arch`", cubin.sm_name())]
    CubinTooOld { ptx: crate::NvvmArch, cubin: crate::NvvmArch },

    #[error(
        "the feature `{feature}` of `{package}` is on for {}, so the two would run different programs\n\
         help: {}; or, if it changes nothing that a kernel does, call `features_may_differ(&[\"{feature}\"])` on the builder",
        if *is_on_host { "the host but not on the GPU" } else { "the GPU but not on the host" },
        if *is_on_host { "turn it on in the kernel crate's Cargo.toml" } else { "turn it on for the host too" }
    )]
    FeatureDiffers { package: String, feature: String, is_on_host: bool },

    #[error(
        "{0} is out of date, and cargo cannot write to it\n\
         help: update it with `cargo update --workspace` in a copy that you can write to"
    )]
    ReadOnlyLockfile(PathBuf),

    /// `diagnostics` holds rustc's errors as it rendered them. cargo's own went to stderr.
    #[error("`{package}` does not compile for the GPU\n\n{diagnostics}")]
    BuildFailed { package: String, diagnostics: String },

    #[error(
        "`{0}` has no kernel\nhelp: mark a function with `#[cuda_std::kernel]`; if the kernels are in a dependency, `pub use` it"
    )]
    NoKernels(String),

    #[error(
        "`{0}` has only generic kernels, which have no code until a Rust program launches them\nhelp: list the instances that the PTX should have, as in `#[kernel(instances(add_f32<f32>))]`"
    )]
    OnlyGenericKernels(String),

    #[error(
        "`{0}` launches no kernel or closure that is compiled for the GPU\nhelp: write `warpkiln::compile_kernels!();` in it; or if it has a kernel crate, name that one's Cargo.toml"
    )]
    NoLaunches(String),

    #[error("`{0}` has several programs with kernels\nhelp: choose one, as in `-- --bin NAME`")]
    SeveralPrograms(String),

    #[error(
        "`compile_kernels!` cannot use its options: {0}\nhelp: they are literals, as in `compile_kernels!(arch = \"sm_90\", fma_contraction = true)`"
    )]
    BadOption(String),

    #[error(
        "there is no file to link at {0}\nhelp: in build.rs and in `compile_kernels!`, the path is relative to that package's folder"
    )]
    NoCppInput(PathBuf),

    #[error(
        "nvcc cannot be given {0:?}\nhelp: rename it so that its path is UTF-8, and has no `\"` or line break"
    )]
    CppName(PathBuf),

    #[error(
        "nvcc cannot compile {path}\n\n{log}\nhelp: nvcc also needs the host's C++ compiler, such as g++; `nvcc_args` gives it flags such as `-I`"
    )]
    CppFailed { path: PathBuf, log: String },

    #[error(
        "a library for C++ is not linked with other C++, and has no debug information\n\
         help: leave those options out; nvcc does the linking"
    )]
    NotForLibrary,

    #[error("WARPKILN_DEBUG is `{0}`\nhelp: set it to `lines` or `full`, or unset it")]
    BadDebugSetting(String),

    #[error(transparent)]
    Toolkit(#[from] warpkiln_toolkit::Error),

    #[error(transparent)]
    Cargo(#[from] warpkiln_cargo::Error),

    #[error(transparent)]
    Backend(#[from] warpkiln_backend::Error),
}

impl CudaBuilderError {
    pub(crate) fn is_in_source(&self) -> bool {
        match self {
            Self::BuildFailed { diagnostics, .. } => !diagnostics.is_empty(),
            Self::CppFailed { .. } => true,
            other => matches!(other, Self::Backend(warpkiln_backend::Error::Unsupported(_))),
        }
    }
}

impl fmt::Debug for CudaBuilderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
