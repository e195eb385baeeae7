//! The stages, in order. This runs in the worker process.

use crate::{
    Error, Job, Stage, legalise, libdevice::Libdevice, link::Archive, llvm, lower, nvvm, optimise,
    print, validate,
};
use std::{fs, path::PathBuf};
use warpkiln_toolkit::{IoContext, settings};

pub fn run(job: &Job) -> Result<(), Error> {
    llvm::load(&job.libllvm, optimise::LLVM_OPTIONS).map_err(|reason| Error::Load {
        path: job.libllvm.clone(),
        reason,
        help: format!("set {} to the libLLVM that your rustc uses", settings::LIBLLVM),
    })?;
    let libdevice = Libdevice::read(&job.libdevice)?;
    let keep = |path: PathBuf, bytes: &[u8]| fs::write(&path, bytes).cannot("write", path);

    job.enter(Stage::Link)?;
    let bytes = fs::read(job.archive()).cannot("read", job.archive())?;
    let archive = Archive::parse(&bytes)?;
    let mut module = archive.link()?;
    keep(job.bitcode(), &module.to_bitcode())?;

    job.enter(Stage::Lower)?;
    let mut diagnostics = lower::run(&mut module, &archive, &libdevice, &job.options)?;
    keep(job.bitcode(), &module.to_bitcode())?;

    job.enter(Stage::Optimise)?;
    optimise::run(&mut module);
    keep(job.bitcode(), &module.to_bitcode())?;

    job.enter(Stage::Validate)?;
    diagnostics.extend(validate::run(&module, &libdevice, job.options.arch));
    if !diagnostics.is_empty() {
        return Err(Error::Unsupported(diagnostics));
    }

    job.enter(Stage::Legalise)?;
    legalise::run(&mut module, &archive, &libdevice, job.options.arch)?;
    keep(job.bitcode(), &module.to_bitcode())?;

    job.enter(Stage::Print)?;
    let nvvm_ir = print::module(&module, print::Dialect::of(job.options.arch));
    keep(job.nvvm_ir(), nvvm_ir.as_bytes())?;

    job.enter(Stage::Libnvvm)?;
    let ptx = nvvm::compile(job, &nvvm_ir, libdevice.bitcode())?;
    Ok(keep(job.ptx(), &ptx)?)
}
