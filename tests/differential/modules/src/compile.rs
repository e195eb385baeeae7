//! Takes one kernel crate through the builder and ptxas, into a [`TestModule`].

use anyhow::{Context, Result};
use cuda_builder::{CudaBuilder, NvvmArch};
use differential_harness::{Suite, TestModule, Variant, relabel_for_hopper};
use std::{fs, path::PathBuf, time::Instant};
use warpkiln_toolkit::{Environment, Toolkit, pins::PINS, store};

#[derive(Clone, clap::Args)]
pub struct Destination {
    /// The folder for the modules
    #[arg(long, value_name = "FOLDER")]
    pub out: PathBuf,
    /// Put this before each module's name
    #[arg(long, default_value = "")]
    pub prefix: String,
    /// Leave out ptxas
    #[arg(long)]
    pub no_assemble: bool,
}

impl Destination {
    pub fn compile(
        &self,
        name: &str,
        builder: CudaBuilder,
        suite: Suite,
        variant: Variant,
    ) -> Result<TestModule> {
        let name = format!("{}{name}.{}", self.prefix, format!("{variant:?}").to_lowercase());
        let module = TestModule { folder: self.out.clone(), name, suite, variant };
        let start = Instant::now();
        let build = || {
            let ptx = configure(builder, variant).final_module_path(module.file("ll")).build()?;
            store::write(&module.file("ptx"), &fs::read(&ptx)?)?;
            if self.no_assemble {
                // It would be an earlier build's.
                _ = ["assembled", "sm_90.cubin"].map(|stale| fs::remove_file(module.file(stale)));
            } else {
                assemble(&module)?;
            }
            anyhow::Ok(())
        };
        build().with_context(|| format!("cannot build {}", module.name))?;
        module.save()?;
        println!("built {} in {:.0?}", module.name, start.elapsed());
        Ok(module)
    }
}

fn configure(builder: CudaBuilder, variant: Variant) -> CudaBuilder {
    let builder = builder
        .arch(NvvmArch::Compute75)
        .verify_each_pass(true)
        .fma_contraction(variant.contracts())
        .override_libm(variant.contracts());
    match variant {
        Variant::Default | Variant::Fused => builder,
        Variant::Dev => builder.release(false),
        Variant::Unoptimised => builder.release(false).nvvm_opts(false),
        Variant::Debug => builder.release(false).debug(cuda_builder::DebugInfo::Full),
        Variant::Modern => builder.arch(NvvmArch::Compute100),
        Variant::Hopper => builder.arch(NvvmArch::Compute90a),
        Variant::Switched => builder.panic_messages(false).use_constant_memory_space(true),
    }
}

/// A driver refuses PTX that is newer than itself, so a later toolkit's modules travel as cubins.
fn assemble(module: &TestModule) -> Result<()> {
    let toolkit = Toolkit::find(&Environment::current())?;
    let (ptx, as_cubin) = (module.file("ptx"), toolkit.release > PINS.cuda.default);
    // ptxas takes minutes over the corpus, so it is not asked about the same PTX twice.
    let (stamp, wanted) =
        (module.file("assembled"), format!("{:x}", differential_case::hash(&fs::read(&ptx)?)));
    if !fs::read_to_string(&stamp).is_ok_and(|found| found == wanted) {
        let arch = match module.variant {
            Variant::Hopper => NvvmArch::Compute90a,
            Variant::Modern if !as_cubin => NvvmArch::Compute120,
            _ => NvvmArch::Compute90,
        };
        if as_cubin {
            store::write(&ptx, relabel_for_hopper(&module.text("ptx")?).as_bytes())?;
            store::write(&module.file("sm_90.cubin"), &toolkit.assemble(&ptx, arch)?)?;
        } else {
            let cubin = toolkit.assemble(&ptx, arch)?;
            // This saves the driver the same minutes. The other suites also test its own compiler.
            if matches!(module.suite, Suite::Corpus(_)) && arch == NvvmArch::Compute90 {
                store::write(&module.file("sm_90.cubin"), &cubin)?;
            }
        }
        store::write(&stamp, wanted.as_bytes())?;
    }
    if as_cubin {
        fs::remove_file(ptx)?;
    }
    Ok(())
}
