use anyhow::Result;
use std::{env, path::PathBuf};
use warpkiln_toolkit::{Environment, Toolkit, settings, setup, store};
use xshell::{Shell, cmd};

pub struct Workspace {
    /// In the repository's root.
    pub shell: Shell,
    pub root: PathBuf,
    pub target: PathBuf,
    pub cargo: PathBuf,
    pub toolkit: Toolkit,
    /// The root manifest's `[workspace.metadata]`.
    pub metadata: serde_json::Value,
}

impl Workspace {
    /// Does what `warpkiln setup --cpp` does.
    ///
    /// # Safety
    /// The process has one thread.
    pub unsafe fn set_up() -> Result<Self> {
        // What `cargo run` told this program about itself would make build scripts that watch those variables run again.
        for (name, _) in
            env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CARGO_PKG_"))
        {
            // SAFETY: as the caller promises.
            unsafe { env::remove_var(name) };
        }
        let env = Environment::current();
        let compiler = setup::ensure_compiler(&env)?;
        let toolkit = setup::ensure_toolkit(&env)?;
        setup::ensure_cpp_tools(&env, &toolkit)?;
        setup::ensure_rust_src(&env, &compiler)?;
        cuda_builder::sysroot::ensure(&env, &compiler)?;

        let (shell, metadata) =
            (Shell::new()?, cargo_metadata::MetadataCommand::new().no_deps().exec()?);
        shell.change_dir(&metadata.workspace_root);
        Ok(Self {
            shell,
            root: metadata.workspace_root.into(),
            target: metadata.target_directory.into(),
            cargo: compiler.for_host().cargo.clone(),
            toolkit,
            metadata: metadata.workspace_metadata,
        })
    }

    /// A path in the target folder, with nothing at it.
    pub fn empty_folder(&self, name: &str) -> Result<PathBuf> {
        self.shell.remove_path(self.target.join(name))?;
        Ok(self.target.join(name))
    }

    /// The examples' names, which are their folders' and their programs'.
    pub fn examples(&self) -> Vec<String> {
        let folders = store::entries_named(&self.root.join("examples"), "").into_iter();
        let examples = folders.filter(|folder| folder.join("src/main.rs").is_file());
        examples.filter_map(|folder| Some(folder.file_name()?.to_str()?.into())).collect()
    }

    /// There is no such folder if it has its kernels beside its host code.
    pub fn kernels_of(&self, example: &str) -> PathBuf {
        self.root.join("examples").join(example).join("kernels")
    }

    /// Where [`Self::build_programs`] leaves the PTX of the other examples.
    pub fn ptx_of_programs(&self) -> PathBuf {
        self.target.join("ptx-of-programs")
    }

    /// Builds the examples and the tests' runner, and returns the folder that has them. One command, so that cargo
    /// builds their dependencies with one set of features.
    pub fn build_programs(&self) -> Result<PathBuf> {
        let (cargo, examples) = (
            &self.cargo,
            self.examples().into_iter().map(|name| format!("--package=example-{name}")),
        );
        cmd!(self.shell, "{cargo} build --release --package=test-runner {examples...}")
            .env(settings::PTX_OUT, self.ptx_of_programs())
            .quiet()
            .run()?;
        Ok(self.target.join("release"))
    }

    pub fn build_runner(&self) -> Result<PathBuf> {
        Ok(self.build_programs()?.join("test-runner"))
    }

    /// Builds the program that makes test modules, and returns its path.
    pub fn build_module_tool(&self) -> Result<PathBuf> {
        let cargo = &self.cargo;
        cmd!(self.shell, "{cargo} build --package differential-modules").quiet().run()?;
        Ok(self.target.join("debug/differential-modules"))
    }

    /// conda-forge's packages, in a folder of this name below the target folder unless `file` is there already.
    pub fn with_micromamba(&self, name: &str, file: &str, arguments: &[String]) -> Result<PathBuf> {
        let prefix = self.target.join(name);
        if !prefix.join(file).exists() {
            cmd!(self.shell, "micromamba create --yes --quiet --override-channels --channel=conda-forge --prefix {prefix} {arguments...}").run()?;
        }
        Ok(prefix.join(file))
    }
}
