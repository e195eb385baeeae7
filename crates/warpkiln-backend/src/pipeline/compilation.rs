use crate::{
    cpp::exports::Export,
    job::{Contents, Diagnostic, Job},
    link::Archive,
    llvm::Module,
    nvptx::{launch::Launches, variables::Variables},
    optimise::hot_functions::HotFunctions,
    tools::libdevice::Libdevice,
};

/// What the passes work on, and what one leaves for another.
pub struct Compilation<'a> {
    pub job: &'a Job,
    pub archive: &'a Archive<'a>,
    pub libdevice: &'a Libdevice,
    pub module: Module,
    pub launches: Launches,
    pub contents: Contents,
    /// Faults that the optimiser would hide. They are reported with those that validation finds.
    pub errors: Vec<Diagnostic>,
    pub hot: HotFunctions,
    pub variables: Variables,
    pub exports: Vec<Export>,
    pub nvvm_ir: String,
    pub ptx: String,
}

impl<'a> Compilation<'a> {
    pub fn new(job: &'a Job, archive: &'a Archive<'a>, libdevice: &'a Libdevice) -> Self {
        let (launches, contents, errors, hot, variables, exports, nvvm_ir, ptx) =
            Default::default();
        let module = Module::empty();
        Self {
            job,
            archive,
            libdevice,
            module,
            launches,
            contents,
            errors,
            hot,
            variables,
            exports,
            nvvm_ir,
            ptx,
        }
    }

    /// A broken module is our own fault, so this panics. The parent then names the pass.
    pub fn verify(&self) {
        if let Err(faults) = self.module.verify() {
            panic!("the module is no longer valid:\n{faults}");
        }
    }
}
