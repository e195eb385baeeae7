//! Compiles the CUDA C++ that a module is linked with.

use crate::{
    CudaBuilderError, Result,
    cargo::watch::{self, Inputs},
    digest,
};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};
use warpkiln_backend::{Cpp, CppInput, Options};
use warpkiln_toolkit::{CppTools, Environment, IoContext, Toolkit, store};

/// What nvcc reads besides its arguments.
const NVCC_VARIABLES: [&str; 5] =
    ["NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CPATH", "CPLUS_INCLUDE_PATH"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sources {
    /// Each is a folder, and a path that may be relative to it.
    pub files: Vec<(PathBuf, PathBuf)>,
    pub nvcc_args: Vec<String>,
}

impl Sources {
    /// Keeps what it compiles in `folder`, which the caller has locked.
    pub fn prepare(
        &self,
        env: &Environment,
        toolkit: &Toolkit,
        options: &Options,
        folder: &Path,
        inputs: &mut Inputs,
    ) -> Result<Option<Cpp>> {
        if self.files.is_empty() {
            return Ok(None);
        }
        let tools = CppTools::find(env, toolkit)?;
        let nvcc = Nvcc { env, tools: &tools, flags: flags(options, &self.nvcc_args), folder };
        let prepare = |(base, path): &(PathBuf, PathBuf)| {
            let (name, given) = (path.display().to_string(), base.join(path));
            if !given.is_file() {
                return Err(CudaBuilderError::NoCppInput(given));
            }
            let (file, sources) = match path
                .extension()
                .is_some_and(|own| ["cu", "cuh"].map(Into::into).contains(&own.to_owned()))
            {
                true => nvcc.compile(base, path)?,
                false => (given.clone(), [given].into()),
            };
            Ok((
                CppInput { name, digest: digest(fs::read(&file).cannot("read", &file)?), file },
                sources,
            ))
        };
        let mut seen = BTreeSet::new();
        let files = self.files.iter().filter(|(base, path)| {
            seen.insert(base.join(path).canonicalize().unwrap_or(path.clone()))
        });
        let prepared = thread::scope(|scope| {
            let jobs = Vec::from_iter(files.map(|file| scope.spawn(|| prepare(file))));
            jobs.into_iter()
                .map(|job| job.join().expect("it does not panic"))
                .collect::<Result<Vec<_>>>()
        });
        let (prepared, sources): (Vec<_>, Vec<_>) = prepared?.into_iter().unzip();
        inputs.files.extend(sources.into_iter().flatten());
        inputs.variables.extend(NVCC_VARIABLES.map(String::from));
        Ok(Some(Cpp { libnvjitlink: tools.libnvjitlink, inputs: prepared }))
    }
}

fn flags(options: &Options, own: &[String]) -> Vec<String> {
    let arch = options.arch;
    let mut flags = vec![
        format!("--generate-code=arch={arch},code={}", arch.sm_name().replace("sm_", "lto_")),
        format!("--fmad={}", options.fma_contraction),
        format!("--ftz={}", options.ftz),
        format!("--prec-div={}", !options.fast_div),
        format!("--prec-sqrt={}", !options.fast_sqrt),
    ];
    flags.extend(
        ["--ltoir", "--relocatable-device-code=true", "-Wno-deprecated-gpu-targets"]
            .map(String::from),
    );
    // A build for a debugger joins the two as PTX, in which each would number its files from 1.
    flags.extend((options.line_info && !options.variables).then(|| "--generate-line-info".into()));
    [&flags, own].concat()
}

struct Nvcc<'a> {
    env: &'a Environment,
    tools: &'a CppTools,
    flags: Vec<String>,
    folder: &'a Path,
}

impl Nvcc<'_> {
    /// Returns the LTOIR's path, and the files that it was made from.
    fn compile(&self, base: &Path, path: &Path) -> Result<(PathBuf, BTreeSet<PathBuf>)> {
        let ltoir = self.folder.join(format!("cpp-{}.ltoir", digest((base, path))));
        let record = ltoir.with_extension("json");
        let stamp = |files: &BTreeSet<PathBuf>| {
            let states = Vec::from_iter(
                files.iter().chain([&self.tools.nvcc, &ltoir]).map(|file| store::identity(file)),
            );
            digest((states, &self.flags, NVCC_VARIABLES.map(|name| self.env.get(name))))
        };
        let kept = fs::read(&record)
            .ok()
            .and_then(|json| serde_json::from_slice::<(String, _)>(&json).ok());
        if let Some((_, files)) = kept.filter(|(own, files)| *own == stamp(files)) {
            return Ok((ltoir, files));
        }

        // nvcc gives its files' names to a shell. So it gets only ours, and that one includes the user's.
        let scratch = tempfile::tempdir().cannot("create a folder in", std::env::temp_dir())?;
        let [source, output, list] =
            ["input.cu", "output.ltoir", "input.d"].map(|name| scratch.path().join(name));
        let name = path
            .to_str()
            .filter(|name| !name.contains(['"', '\n']))
            .ok_or_else(|| CudaBuilderError::CppName(path.into()))?;
        fs::write(&source, format!("#include \"{name}\"\n")).cannot("write", &source)?;
        let mut nvcc = Command::new(&self.tools.nvcc);
        nvcc.current_dir(base).args(&self.flags).arg("-I.");
        // The names of `static` variables have a hash of the file's whole path, and of a random number.
        let seed = digest(name);
        nvcc.args([
            format!("--frandom-seed=0x{}", &seed[..7]),
            format!("-Xcicc=--orig_src_path_name={seed}"),
        ]);
        // nixpkgs' nvcc does not look beside itself.
        nvcc.env("CPATH", self.header_path());
        nvcc.args(["-MMD", "-MP", "-MF"]).arg(&list).arg("-o").args([&output, &source]);
        let ran = nvcc.output().cannot("run", &self.tools.nvcc)?;
        if !ran.status.success() {
            let log = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).trim_end().into();
            return Err(CudaBuilderError::CppFailed { path: path.into(), log });
        }
        let files = watch::sources_in(&list).into_iter().map(|file| base.join(file));
        let mut files = BTreeSet::from_iter(
            files.filter(|file| !file.starts_with(&self.tools.root) && *file != source),
        );
        files.insert(base.join(path));
        store::write(&ltoir, &fs::read(&output).cannot("read", output)?)?;
        store::write(&record, serde_json::json!((stamp(&files), &files)).to_string().as_bytes())?;
        Ok((ltoir, files))
    }

    fn header_path(&self) -> std::ffi::OsString {
        let given = self.env.get("CPATH").into_iter().flat_map(std::env::split_paths);
        std::env::join_paths(given.chain([self.tools.root.join("include")])).unwrap_or_default()
    }
}
