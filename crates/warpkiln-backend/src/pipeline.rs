//! The stages, in order. This runs in the worker process.

use crate::{
    Contents, Error, Job, Stage, legalise,
    libdevice::Libdevice,
    link::Archive,
    llvm,
    lower::{self, Lowered},
    nvvm, occupancy, optimise, print, ptx, ptxas,
    validate::{self, Findings},
};
use std::{fs, panic::resume_unwind, path::PathBuf, thread};
use warpkiln_toolkit::{IoContext, settings};

pub fn run(job: &Job) -> Result<Contents, Error> {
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
    let Lowered { launches, contents, mut diagnostics } =
        lower::run(&mut module, &archive, &libdevice, &job.options)?;
    keep(job.bitcode(), &module.to_bitcode())?;

    job.enter(Stage::Optimise)?;
    optimise::run(&mut module, &launches);
    lower::after_optimising(&mut module, job);
    keep(job.bitcode(), &module.to_bitcode())?;

    job.enter(Stage::Validate)?;
    let Findings { errors, warnings } = validate::run(job, &module, &launches, &libdevice)?;
    diagnostics.extend(errors);
    if !diagnostics.is_empty() {
        return Err(Error::Unsupported(diagnostics));
    }

    job.enter(Stage::Legalise)?;
    optimise::fuse_where_asked(&module, &launches, &libdevice);
    legalise::run(&mut module, &archive, &libdevice, &job.options)?;
    keep(job.bitcode(), &module.to_bitcode())?;

    job.enter(Stage::Print)?;
    let nvvm_ir = print::module(&module, &launches, &job.options);
    keep(job.nvvm_ir(), nvvm_ir.as_bytes())?;

    job.enter(Stage::Libnvvm)?;
    let uses_libdevice = module
        .functions()
        .iter()
        .any(|function| libdevice.signature_of(&function.name()).is_some());
    let ptx =
        ptx::repair(&nvvm::compile(job, &nvvm_ir, uses_libdevice.then(|| libdevice.bitcode()))?);
    keep(job.ptx(), ptx.as_bytes())?;

    job.enter(Stage::Check)?;
    let panics = print::panic_functions(&module, &job.options);
    let ptx = ptx::Ptx::parse(&ptx);
    let ptx = thread::scope(|scope| {
        let check = scope.spawn(|| ptxas::check_result(job, &ptx));
        let capped = occupancy::keep(job, &ptx, &panics, &launches);
        check.join().unwrap_or_else(|panic| resume_unwind(panic)).and(capped)
    })?;
    keep(job.ptx(), ptx.as_bytes())?;
    Ok(Contents { warnings, ..contents })
}
