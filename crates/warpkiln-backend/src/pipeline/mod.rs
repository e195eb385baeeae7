//! Takes a module through the table of passes. This runs in the worker process.

mod compilation;
mod passes;

pub use passes::{Pass, passes};

use crate::{
    job::{Contents, Error, Job, Options, Progress, Stage},
    link::{Archive, Inputs},
    llvm,
    optimise::standard::LLVM_OPTIONS,
    tools::libdevice::Libdevice,
};
use compilation::Compilation;
use passes::{EVERY_PASS, is_named};
use std::{fs, path::PathBuf};
use warpkiln_toolkit::{IoContext, settings};

pub fn run(job: &Job) -> Result<Contents, Error> {
    check_names(&job.options)?;
    llvm::load(&job.libllvm, LLVM_OPTIONS).map_err(|reason| Error::Load {
        path: job.libllvm.clone(),
        reason,
        help: format!("set {} to the libLLVM that your rustc uses", settings::LIBLLVM),
    })?;
    let libdevice = Libdevice::read(&job.libdevice)?;
    let inputs = Inputs::open(job)?;
    let archive = Archive::parse(job, &inputs)?;
    let mut compilation = Compilation::new(job, &archive, &libdevice);
    _ = fs::remove_dir_all(job.dumps());

    let mut remaining = passes().enumerate().peekable();
    while let Some((index, (stage, pass))) = remaining.next() {
        if pass.is_enabled(&job.options) {
            Progress::record(&job.folder, stage, pass.name)?;
            (pass.run)(&mut compilation)?;
        }
        if job.program.as_ref().is_some_and(|program| {
            program.known.is_some() && program.known == compilation.contents.fingerprint
        }) {
            break;
        }
        if job.options.verify_each_pass && stage < Stage::Print {
            compilation.verify();
        }
        if is_named(pass.name, &job.options.dumped_passes) {
            let (extension, text) = match stage {
                Stage::Print => ("ll", compilation.nvvm_ir.clone()),
                Stage::Libnvvm | Stage::Check => ("ptx", compilation.ptx.clone()),
                _ => ("ll", compilation.module.to_string()),
            };
            fs::create_dir_all(job.dumps()).cannot("create", job.dumps())?;
            write(job.dumps().join(format!("{index:02}-{}.{extension}", pass.name)), text)?;
        }
        if remaining.peek().is_none_or(|(_, (next, _))| *next != stage) {
            keep_result_of(stage, &compilation)?;
        }
    }
    Ok(compilation.contents)
}

/// It is the next stage's input, which a report of a crash names.
fn keep_result_of(
    stage: Stage,
    Compilation { job, module, nvvm_ir, ptx, .. }: &Compilation,
) -> Result<(), Error> {
    match stage {
        Stage::Validate => Ok(()),
        Stage::Print => write(job.nvvm_ir(), nvvm_ir),
        Stage::Libnvvm | Stage::Check => write(job.ptx(), ptx),
        _ => write(job.bitcode(), module.to_bitcode()),
    }
}

fn write(path: PathBuf, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    Ok(fs::write(&path, contents).cannot("write", path)?)
}

fn check_names(Options { disabled_passes, dumped_passes, .. }: &Options) -> Result<(), Error> {
    for name in disabled_passes.iter().chain(dumped_passes).filter(|name| *name != EVERY_PASS) {
        match passes().find(|(_, pass)| pass.name == name) {
            None => return Err(Error::BadPass(format!("there is no pass `{name}`"))),
            Some((_, pass)) if !pass.is_optional && disabled_passes.contains(name) => {
                return Err(Error::BadPass(format!(
                    "the pass `{name}` is needed; only optimisations can be switched off"
                )));
            }
            Some(_) => {}
        }
    }
    Ok(())
}
