use crate::{build::Options, print_all};
use anyhow::{Context, Result, ensure};
use cuda_builder::NvvmArch;
use std::{fs, path::Path, process::Command};
use warpkiln_ptx::Ptx;
use warpkiln_toolkit::{Environment, IoContext, Resources, Toolkit, store};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  warpkiln inspect --manifest-path kernels/Cargo.toml --gpu sm_90\n  warpkiln inspect --kernel square --show ptx"
)]
pub struct Arguments {
    /// What to show
    #[arg(long, value_enum, default_value_t = Show::Resources)]
    show: Show,
    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The GPU whose machine code to measure or show [default: that of --arch]
    #[arg(long, value_name = "ARCH")]
    gpu: Option<NvvmArch>,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Show {
    /// Registers, shared memory, stack and spills
    Resources,
    Ptx,
    /// What libnvvm was given
    NvvmIr,
    /// Machine code, through NVIDIA's nvdisasm
    Sass,
}

pub fn run(env: &Environment, Arguments { show, kernel, gpu, options }: Arguments) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let (nvvm_ir, toolkit) = (scratch.path().join("module.ll"), Toolkit::find(env)?);
    let file = options.builder().final_module_path(&nvvm_ir).build()?;
    let arch = crate::build::arch_of(&file)?;
    let gpu = gpu.unwrap_or(arch);
    ensure!(
        gpu.features().any(|feature| feature == arch),
        "{} cannot run code for {}\nhelp: pass --arch {0}",
        gpu.sm_name(),
        arch.sm_name()
    );
    let text = fs::read_to_string(&file).cannot("read", &file)?;
    let mut kernels = Ptx::parse(&text).functions;
    kernels.retain(|function| function.is_kernel);
    let names: Vec<_> = kernels.iter().map(|kernel| kernel.name).collect();
    if let Some(name) = &kernel {
        ensure!(
            names.contains(&&**name),
            "there is no kernel `{name}`\nhelp: the crate has {}",
            names.join(", ")
        );
    }

    let is_wanted = |name: &str| kernel.as_ref().is_none_or(|kernel| kernel == name);
    // One function's text, from the line that has `start` up to `end`.
    let part = |text: String, start: fn(&str) -> String, end: &str| {
        let found = kernel.as_deref().and_then(|name| text.find(&start(name)));
        let Some(rest) =
            found.map(|at| &text[text[..at].rfind('\n').map_or(0, |newline| newline + 1)..])
        else {
            return text;
        };
        rest.split_inclusive(end).next().unwrap_or_default().to_owned()
    };
    let text = match show {
        Show::Resources => table(
            toolkit
                .resources(&file, gpu)?
                .into_iter()
                .filter(|(name, _)| is_wanted(name))
                .collect(),
            gpu,
        ),
        Show::Ptx => match kernels.iter().find(|each| Some(each.name) == kernel.as_deref()) {
            Some(kernel) => format!("{kernel}\n"),
            None => text.clone(),
        },
        Show::NvvmIr => part(
            fs::read_to_string(&nvvm_ir).cannot("read", nvvm_ir)?,
            |name| format!("define void @{name}("),
            "\n}\n",
        ),
        Show::Sass => part(
            disassemble(&toolkit, &file, gpu, scratch.path())?,
            |name| format!("\t.text.{name},"),
            "\n//-----",
        ),
    };
    Ok(print_all(text.as_bytes())?)
}

fn table(kernels: Vec<(String, Resources)>, gpu: NvvmArch) -> String {
    let title = format!("kernel, on {}", gpu.sm_name());
    let width = kernels.iter().map(|(name, _)| name.len()).fold(title.len(), usize::max);
    let row = |(name, Resources { registers, shared_bytes, stack_bytes, spill_bytes, .. })| {
        format!(
            "{name:width$}  {registers:9}  {shared_bytes:12}  {stack_bytes:11}  {spill_bytes:13}\n"
        )
    };
    format!("{title:width$}  registers  shared bytes  stack bytes  spilled bytes\n")
        + &kernels.into_iter().map(row).collect::<String>()
}

fn disassemble(toolkit: &Toolkit, ptx: &Path, gpu: NvvmArch, scratch: &Path) -> Result<String> {
    let beside_ptxas = Some(toolkit.ptxas.with_file_name("nvdisasm")).filter(|file| file.is_file());
    let nvdisasm = beside_ptxas.or_else(|| which::which("nvdisasm").ok()).context(
        "SASS needs NVIDIA's nvdisasm, which is neither beside ptxas nor on the path\n\
         help: install conda-forge's `cuda-nvdisasm`, or nixpkgs' `cudaPackages.cuda_nvdisasm`",
    )?;
    let cubin = scratch.join("module.cubin");
    store::write(&cubin, &toolkit.assemble(ptx, gpu)?)?;
    let output =
        Command::new(&nvdisasm).arg("--print-code").arg(cubin).output().cannot("run", &nvdisasm)?;
    ensure!(
        output.status.success(),
        "nvdisasm failed: {}\nhelp: use one that is as new as CUDA {}",
        String::from_utf8_lossy(&output.stderr).trim(),
        toolkit.release
    );
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
