use anyhow::{Context, Result, ensure};
use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use warpkiln_toolkit::{Compiler, Environment, Toolkit, setup, store};

pub struct Workspace {
    pub root: PathBuf,
    pub target: PathBuf,
    pub toolkit: Toolkit,
    cargo: PathBuf,
}

impl Workspace {
    /// Does what `warpkiln setup` does.
    pub fn set_up() -> Result<Self> {
        let env = Environment::current();
        let compiler = Compiler::find(&env)?;
        let toolkit = setup::ensure_toolkit(&env)?;
        setup::ensure_rust_src(&env, &compiler)?;
        cuda_builder::sysroot::ensure(&env, &compiler)?;

        let metadata = cargo_metadata::MetadataCommand::new().no_deps().exec()?;
        Ok(Self {
            root: metadata.workspace_root.into(),
            target: metadata.target_directory.into(),
            toolkit,
            cargo: compiler.cargo,
        })
    }

    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = self.program(&self.cargo);
        cargo.arg(subcommand);
        cargo
    }

    /// To be run in the repository's root.
    pub fn program(&self, path: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(path);
        // What `cargo run` told this program about itself would make build scripts that watch those
        // variables run again.
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CARGO_PKG_"))
        {
            command.env_remove(name);
        }
        command.current_dir(&self.root);
        command
    }

    /// A path in the target folder, with nothing at it.
    pub fn empty_folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.target.join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder)
                .with_context(|| format!("cannot clear {}", folder.display()))?;
        }
        Ok(folder)
    }

    /// The examples' names, which are their folders' and their programs'.
    pub fn examples(&self) -> Vec<String> {
        let folders = store::entries_named(&self.root.join("examples"), "").into_iter();
        let examples = folders.filter(|folder| folder.join("kernels").is_dir());
        examples.filter_map(|folder| Some(folder.file_name()?.to_str()?.into())).collect()
    }

    pub fn kernels_of(&self, example: &str) -> PathBuf {
        self.root.join("examples").join(example).join("kernels")
    }

    /// Builds the program that runs test modules, and returns its path.
    pub fn build_runner(&self) -> Result<PathBuf> {
        run(self.cargo("build").args(["--release", "--package", "gpu-tests"]))?;
        Ok(self.target.join("release/gpu-tests"))
    }

    /// Builds the examples, and returns the folder that has them.
    pub fn build_programs(&self) -> Result<PathBuf> {
        let mut cargo = self.cargo("build");
        cargo.arg("--release");
        for example in self.examples() {
            cargo.args(["--package", &format!("example-{example}")]);
        }
        run(&mut cargo)?;
        Ok(self.target.join("release"))
    }
}

pub fn run(command: &mut Command) -> Result<()> {
    let program =
        Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let name =
        command.get_args().take(1).fold(program, |name, word| format!("{name} {}", word.display()));
    let status = command.status().with_context(|| format!("cannot run `{name}`"))?;
    ensure!(status.success(), "`{name}` ended with {status}");
    Ok(())
}
