//! One folder for each crate and set of options, so that the back end runs only when its input changed.

use crate::{Result, cargo::device::DeviceCargo, digest};
use std::{
    fs::{self, File},
    hash::Hash,
    path::{Path, PathBuf},
};
use warpkiln_backend::{Contents, Job, Options, SOURCE_HASH};
use warpkiln_toolkit::{IoContext, Toolkit, store};

pub struct ModuleCache {
    pub job: Job,
    result: PathBuf,
    _lock: File,
}

impl ModuleCache {
    pub fn open(
        cargo: &DeviceCargo,
        cargo_options: impl Hash,
        options: Options,
        toolkit: &Toolkit,
        libllvm: PathBuf,
    ) -> Result<Self> {
        let key = digest((&cargo.manifest, cargo_options, &options, &toolkit.root));
        let folder =
            cargo.target_folder.join(format!("modules/{}-{}-{key}", cargo.package, options.arch));
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        let lock = store::lock(&folder.join(".lock"), &cargo.package).cannot("lock", &folder)?;
        let result = folder.join(format!("{}.kernels.ptx", cargo.package));
        let job = Job {
            folder,
            libllvm,
            libnvvm: toolkit.libnvvm.clone(),
            libdevice: toolkit.libdevice.clone(),
            ptxas: toolkit.ptxas.clone(),
            options,
            workspace: cargo.workspace.clone(),
            own_packages: Vec::new(),
        };
        Ok(Self { job, result, _lock: lock })
    }

    /// Brings the PTX up to date with the job's archive, and returns its path.
    pub fn compile(&self) -> Result<(PathBuf, Contents)> {
        let job = &self.job;
        let identity = |file: &Path| {
            fs::metadata(file).ok().map(|metadata| (metadata.len(), metadata.modified().ok()))
        };
        let inputs = [&job.archive(), &job.libnvvm, &job.libdevice].map(|file| identity(file));
        let (record, wanted) =
            (job.folder.join("contents.json"), digest((job, inputs, SOURCE_HASH)));
        let recorded = fs::read(&record)
            .ok()
            .and_then(|json| serde_json::from_slice::<(String, Contents)>(&json).ok());
        if let Some((_, contents)) =
            recorded.filter(|(stamp, _)| *stamp == wanted && self.result.is_file())
        {
            return Ok((self.result.clone(), contents));
        }
        // Gone first, so that an interrupted job cannot pass for a finished one.
        let _ = fs::remove_file(&record);
        let contents = job.run()?;
        fs::rename(job.ptx(), &self.result).cannot("write", &self.result)?;
        store::write(&record, serde_json::json!((wanted, &contents)).to_string().as_bytes())?;
        Ok((self.result.clone(), contents))
    }
}
