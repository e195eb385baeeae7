//! One folder for each crate and set of options, so that the back end runs only when its input changed.

use crate::{Result, digest};
use std::{
    fs::{self, File},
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
    /// `name` is that of the crate, whose source files are named from `workspace`.
    pub fn open(
        folder: PathBuf,
        name: &str,
        workspace: PathBuf,
        options: Options,
        toolkit: &Toolkit,
        libllvm: PathBuf,
    ) -> Result<Self> {
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        let lock = store::lock(&folder.join(".lock"), name).cannot("lock", &folder)?;
        let result = folder.join(format!("{name}.kernels.ptx"));
        let job = Job {
            folder,
            libllvm,
            libnvvm: toolkit.libnvvm.clone(),
            libdevice: toolkit.libdevice.clone(),
            ptxas: toolkit.ptxas.clone(),
            options,
            workspace,
            own_packages: Vec::new(),
            program: None,
            cpp: None,
        };
        Ok(Self { job, result, _lock: lock })
    }

    /// They are there even if a later pass has failed.
    pub fn copy_dumps(&self, folder: Option<&Path>) -> Result<()> {
        if let Some(folder) = folder {
            for dump in store::entries_named(&self.job.dumps(), "") {
                let copy = folder.join(dump.file_name().unwrap_or_default());
                store::write(&copy, &fs::read(&dump).cannot("read", dump)?)?;
            }
        }
        Ok(())
    }

    /// Brings the PTX up to date with the job's archive, and returns its path.
    pub fn compile(&mut self) -> Result<(PathBuf, Contents)> {
        let job = &mut self.job;
        let tools = [&job.libnvvm, &job.libdevice].map(|file| store::identity(file));
        let (record, settings) =
            (job.folder.join("contents.json"), digest((&job, tools, SOURCE_HASH)));
        let input = digest(store::identity(&job.archive()));
        let recorded = fs::read(&record)
            .ok()
            .and_then(|json| serde_json::from_slice::<(String, String, Contents)>(&json).ok());
        let earlier = match recorded.filter(|(own, ..)| *own == settings && self.result.is_file()) {
            Some((_, own, contents)) if own == input => return Ok((self.result.clone(), contents)),
            // A warning has lines in it.
            recorded => recorded
                .map(|(.., contents)| contents)
                .filter(|contents| contents.warnings.is_empty()),
        };
        if let Some(program) = &mut job.program {
            program.known = earlier.as_ref().and_then(|contents| contents.fingerprint);
        }
        // Gone first, so that an interrupted job cannot pass for a finished one.
        let _ = fs::remove_file(&record);
        let mut contents = job.run()?;
        match earlier.filter(|earlier| {
            earlier.fingerprint.is_some() && earlier.fingerprint == contents.fingerprint
        }) {
            Some(earlier) => contents = earlier,
            None => fs::rename(job.ptx(), &self.result).cannot("write", &self.result)?,
        }
        store::write(
            &record,
            serde_json::json!((settings, input, &contents)).to_string().as_bytes(),
        )?;
        Ok((self.result.clone(), contents))
    }
}
