use warpkiln_toolkit::{CudaRelease, Environment, settings, setup};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  warpkiln setup\n  warpkiln setup --cuda 12.9")]
pub struct Arguments {
    /// The CUDA release to install, such as 12.9 for older GPUs and drivers
    #[arg(long, value_name = "RELEASE")]
    cuda: Option<CudaRelease>,
    /// Also install nvcc and nvJitLink, to link CUDA C++ with your kernels
    #[arg(long)]
    cpp: bool,
}

pub fn run(env: Environment, arguments: Arguments) -> anyhow::Result<()> {
    // First, so that a compiler that will not do is refused before any download.
    let compiler = setup::ensure_compiler(&env)?;
    let libllvm = compiler.libllvm(&env)?;
    let toolkit = match arguments.cuda {
        Some(release) => {
            setup::ensure_toolkit(&env.clone().with(settings::CUDA, release.to_string()))?
        }
        None => setup::ensure_toolkit(&env)?,
    };
    let cpp = arguments.cpp.then(|| setup::ensure_cpp_tools(&env, &toolkit)).transpose()?;
    let rust_src = setup::ensure_rust_src(&env, &compiler)?;
    let sysroot = cuda_builder::sysroot::ensure(&env, &compiler)?;

    println!("Ready: Rust {} and CUDA {}", compiler.release(), toolkit.release);
    if let Some(host) = &compiler.host {
        println!(
            "That Rust compiles only your kernels. Everything else stays on Rust {}.",
            host.release()
        );
    }
    let found = [
        ("rustc", &compiler.rustc),
        ("libnvvm", &toolkit.libnvvm),
        ("libdevice", &toolkit.libdevice),
        ("ptxas", &toolkit.ptxas),
        ("libLLVM", &libllvm),
        ("rust-src", &rust_src),
        ("sysroot", &sysroot),
    ];
    let for_cpp =
        cpp.iter().flat_map(|tools| [("nvcc", &tools.nvcc), ("nvJitLink", &tools.libnvjitlink)]);
    for (name, path) in found.into_iter().chain(for_cpp) {
        println!("  {name:<10} {}", path.display());
    }
    if warpkiln_toolkit::Toolkit::find(&env).is_ok_and(|default| default.release != toolkit.release)
    {
        println!("Builds use this release when {}={} is set.", settings::CUDA, toolkit.release);
    }
    Ok(())
}
