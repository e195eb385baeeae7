//! The PTX of a program that has its kernels beside its host code. Only a build for the host finds out what it launches.

use super::{CudaBuilder, DebugInfo};
use crate::{
    CudaBuilderError, Result,
    cargo::{arguments, build_script, device},
};
use serde_json::json;
use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};
use warpkiln_backend::Options;
use warpkiln_toolkit::{Compiler, Environment, IoContext, settings, store};

/// The builder of the command that has started cargo, as JSON.
pub const BUILDER_VARIABLE: &str = "WARPKILN_INTERNAL_BUILDER";

impl CudaBuilder {
    /// Returns the PTX's path, if `manifest` is that of such a program.
    pub(super) fn build_host_program(
        &self,
        env: &Environment,
        manifest: &Path,
    ) -> Result<Option<PathBuf>> {
        let declared = crate::wrapper::read_manifest(manifest);
        if declared.get("dependencies").and_then(|all| all.get("warpkiln")).is_none()
            || build_script::out_dir(env).is_some()
        {
            return Ok(None);
        }
        arguments::refuse_reserved(&self.build_args)?;
        let host = Compiler::of_host(env)?;
        let metadata = device::read_metadata(&host, manifest)?;
        // A new name has cargo compile the crate again.
        let all = metadata.target_directory.as_std_path().join("warpkiln/requested");
        _ = fs::remove_dir_all(&all);
        let folder = all.join(crate::digest(SystemTime::now()));
        let absolute =
            |path: &Option<PathBuf>| path.as_ref().and_then(|path| std::path::absolute(path).ok());
        let asked = Self {
            final_module_path: absolute(&self.final_module_path),
            dump_folder: absolute(&self.dump_folder),
            ..self.clone()
        };

        let mut cargo = device::cargo_in(&host, &manifest.with_file_name(""));
        cargo
            .arg("build")
            .args((self.release != Some(false)).then_some("--release"))
            .args(&self.build_args);
        cargo.env(settings::PTX_OUT, &folder).env(BUILDER_VARIABLE, json!(asked).to_string());
        let package = declared["package"]["name"].as_str().unwrap_or_default().to_owned();
        if !cargo.status().cannot("run", &host.cargo)?.success() {
            return Err(CudaBuilderError::BuildFailed {
                package,
                diagnostics: "help: cargo's own message, above, says why".into(),
            });
        }
        let mut modules = store::entries_named(&folder, "");
        if modules.len() > 1 {
            modules.retain(|module| !module.to_string_lossy().ends_with(".lib.ptx"));
        }
        match &modules[..] {
            [] => Err(CudaBuilderError::NoLaunches(package)),
            [only] => {
                let ptx = self.copy_to.clone().unwrap_or(only.clone());
                store::write(&ptx, &fs::read(only).cannot("read", only)?)?;
                Ok(Some(ptx))
            }
            _ => Err(CudaBuilderError::SeveralPrograms(package)),
        }
    }

    /// In the macro: adds what that command has asked for to the macro's own options.
    pub(super) fn with_those_of_command(mut self, env: &Environment) -> Self {
        let asked =
            env.get(BUILDER_VARIABLE).filter(|_| env.get("CARGO_PRIMARY_PACKAGE").is_some());
        let Some(asked) =
            asked.and_then(|json| serde_json::from_slice::<Self>(json.as_encoded_bytes()).ok())
        else {
            return self;
        };
        let (mut options, usual) = (json!(self.options), json!(Options::default()));
        for (name, value) in json!(asked.options)
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, value)| usual[name] != **value)
        {
            options[name] = value.clone();
        }
        self.options = serde_json::from_value(options).expect("they are options");
        self.line_info = asked.line_info.filter(|&on| on).or(self.line_info);
        self.cpp.files.extend(asked.cpp.files);
        self.cpp.nvcc_args.extend(asked.cpp.nvcc_args);
        Self {
            debug: if asked.debug == DebugInfo::Full { asked.debug } else { self.debug },
            arch: asked.arch.or(self.arch),
            final_module_path: asked.final_module_path,
            dump_folder: asked.dump_folder,
            ..self
        }
    }
}
