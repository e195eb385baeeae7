//! Compiles for the GPU the kernel instances that one crate of a host program launches.
//!
//! The whole crate is compiled for the GPU, so rustc itself instantiates every closure and generic kernel. It is also
//! compiled for the host, as far as LLVM's IR, to learn how the host knows each instance and lays out its captures.

mod captures;
mod debug_info;
mod dependencies;
mod invocation;
mod pairing;

pub use invocation::Invocation;

use crate::{
    CudaBuilderError, Result,
    cargo::{build_script, watch},
    cpp, diagnose, digest,
    embed::{self, Images},
    host::Wishes,
    module_cache::ModuleCache,
};
use debug_info::Ir;
use dependencies::{Dependencies, Request};
use std::{
    collections::BTreeSet,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};
use warpkiln_abi::instance::IN_BUILDER_VARIABLE;
use warpkiln_backend::{Instance, Options, Program, diagnostic};
use warpkiln_toolkit::{Compiler, Environment, IoContext, NvvmArch, Toolkit, settings, store};

pub struct Build<'a> {
    /// As for a build script.
    pub env: &'a Environment,
    pub on_host: &'a Invocation,
    pub toolkit: Toolkit,
    pub compiler: Compiler,
    pub options: Options,
    pub cubins: Vec<NvvmArch>,
    pub wishes: Wishes<'a>,
    pub cpp: cpp::Sources,
    /// Where to copy these.
    pub nvvm_ir: Option<PathBuf>,
    pub dump_folder: Option<PathBuf>,
}

impl Build<'_> {
    /// Returns statements that register the module. There are none if the crate has errors, which rustc will report.
    pub fn run(self) -> Result<String> {
        let Self { env, on_host, compiler, .. } = &self;
        let target_folder =
            build_script::outer_target_folder(env).ok_or(CudaBuilderError::NotInBuildScript)?;
        let (name, workspace) = (on_host.crate_name(), std::env::current_dir().unwrap_or_default());
        let key = digest((
            &workspace,
            on_host.value("-Cmetadata="),
            on_host.value("-Cextra-filename="),
            &self.options,
        ));
        let folder = target_folder.join(format!("warpkiln/programs/{name}-{key}"));
        let mut cache = ModuleCache::open(
            folder.clone(),
            name,
            workspace,
            self.options.clone(),
            &self.toolkit,
            compiler.libllvm(env)?,
        )?;

        let request = Request {
            env,
            compiler,
            arch: self.options.arch,
            wishes: self.wishes,
            on_host,
            folder: &folder,
        };
        let for_gpu = |built: Dependencies| {
            self.compile_for_gpu(&built, &folder, &cache.job.archive()).map(|ir| (built, ir))
        };
        let (host_ir, early) = thread::scope(|scope| {
            let probe = scope.spawn(|| self.compile_for_host(&folder));
            // Building the dependencies takes long, so that waits until the crate is known to need them.
            let early = request.kept().map(for_gpu);
            (probe.join().expect("it does not panic"), early)
        });
        let Some(host_ir) = host_ir? else { return Ok(String::new()) };
        let host_ir = Ir::parse(&host_ir);
        let launched = pairing::anchors(&host_ir);
        if launched.is_empty() {
            return Ok("register!(abi::manifest::Manifest::EMPTY);".into());
        }
        let (mut built, gpu_ir) = early.unwrap_or_else(|| for_gpu(request.build()?))?;
        let gpu_ir = Ir::parse(&gpu_ir);

        let unsupported = warpkiln_backend::Error::Unsupported;
        let pairs = pairing::pair(&launched, &pairing::anchors(&gpu_ir), compiler.host.is_none())
            .map_err(unsupported)?;
        let (mut instances, mut listing, mut errors) = (Vec::new(), String::new(), Vec::new());
        for pair in &pairs {
            match captures::of(pair) {
                Ok(closures) => {
                    listing += &embed::describe_instance(
                        pair.host.function.symbol(),
                        &pair.name,
                        &closures,
                    );
                    instances.push(Instance::new(
                        pair.gpu.function.symbol().into(),
                        pair.name.clone(),
                        &closures,
                    ));
                }
                Err(error)
                    if errors.iter().all(|other: &warpkiln_backend::Diagnostic| {
                        other.to_string() != error.to_string()
                    }) =>
                {
                    errors.push(*error)
                }
                Err(_) => {}
            }
        }
        if !errors.is_empty() {
            return Err(unsupported(errors).into());
        } else if instances.is_empty() {
            return Ok("register!(abi::manifest::Manifest::EMPTY);".into());
        }
        cache.job.own_packages = built.own_packages.clone();
        cache.job.program = Some(Program {
            name: name.into(),
            libraries: built.libraries.clone(),
            instances,
            known: None,
        });
        cache.job.cpp =
            self.cpp.prepare(env, &self.toolkit, &self.options, &folder, &mut built.inputs)?;
        let outcome = cache.compile();
        cache.copy_dumps(self.dump_folder.as_deref())?;
        let (ptx, contents) = outcome?;
        let kind = match on_host.value("--test") {
            Some(_) => ".test",
            None if on_host.is_program() => "",
            None => ".lib",
        };
        let wanted =
            env.path(settings::PTX_OUT).map(|folder| folder.join(format!("{name}{kind}.ptx")));
        for (from, to) in [(&ptx, &wanted), (&cache.job.nvvm_ir(), &self.nvvm_ir)] {
            to.iter().try_for_each(|to| store::write(to, &fs::read(from).cannot("read", from)?))?;
        }
        let images = Images::assemble(&self.toolkit, &ptx, self.options.arch, &self.cubins)?;
        let mut code =
            format!("register!({});", images.inline(&embed::describe_program(&contents, &listing)));
        code += &embed::warning(&diagnostic::render(&contents.warnings));

        // cargo compiles the crate again if any of these changes.
        let [on_host, on_gpu] =
            ["host.d", "gpu.d"].map(|list| watch::sources_in(&folder.join(list)));
        let files = built.inputs.files.iter().chain(on_gpu.difference(&on_host));
        for file in files
            .filter(|file| file.is_file())
            .filter_map(|file| std::path::absolute(file).ok())
            .collect::<BTreeSet<_>>()
        {
            _ = write!(code, "const _: &[u8] = ::core::include_bytes!({file:?});");
        }
        for name in built.inputs.variables.iter().map(String::as_str).chain([settings::PTX_OUT]) {
            _ = write!(
                code,
                "const _: ::core::option::Option<&str> = ::core::option_env!({name:?});"
            );
        }
        Ok(code)
    }

    /// With the very flags that decide the symbols' names.
    fn compile_for_host(&self, folder: &Path) -> Result<Option<String>> {
        let mut rustc = Command::new(&self.compiler.for_host().rustc);
        rustc.args(self.on_host.options_but(&[
            "-Clto",
            "-Cstrip",
            "-Csplit-debuginfo",
            "-Clinker-plugin-lto",
        ]));
        Ok(self.emit(rustc, folder, "host")?.ok())
    }

    fn compile_for_gpu(
        &self,
        built: &Dependencies,
        folder: &Path,
        bitcode: &Path,
    ) -> Result<String> {
        let mut rustc = Command::new(&self.compiler.rustc);
        rustc.env("RUSTC_BOOTSTRAP", "1").args(&built.options);
        rustc.args(self.on_host.only(&[
            "--crate-name",
            "--edition",
            "--cfg",
            "--test",
            "--remap-path-prefix",
        ]));
        rustc.args(if self.on_host.is_program() {
            ["-Zpanic-abort-tests"]
        } else {
            ["--crate-type=rlib"]
        });
        if self.wishes.release.is_none() {
            rustc.args(self.on_host.checks());
        }
        // cargo names the files of another workspace's package by their whole paths.
        if let Some(package) =
            self.env.path("CARGO_MANIFEST_DIR").filter(|_| self.on_host.source().is_absolute())
        {
            let [name, version] = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION"]
                .map(|name| self.env.get(name).unwrap_or_default().display());
            rustc.arg(format!("--remap-path-prefix={}={name}-{version}", package.display()));
        }
        rustc.args(["--emit=llvm-bc", "-Zfewer-names=yes"]);
        let ir = self.emit(rustc, folder, "gpu")?.map_err(|log| {
            diagnose::explain_own_crate(self.on_host.crate_name(), &log, &self.compiler)
        })?;
        fs::rename(folder.join("gpu.bc"), bitcode).cannot("write", bitcode)?;
        Ok(ir)
    }

    /// Returns the crate's IR with all its types, or else rustc's errors.
    fn emit(
        &self,
        mut rustc: Command,
        folder: &Path,
        stem: &str,
    ) -> Result<Result<String, String>> {
        rustc.env(IN_BUILDER_VARIABLE, "1").arg(self.on_host.source());
        rustc.args([
            "--cap-lints=allow",
            "-Cdebuginfo=2",
            "-Ccodegen-units=1",
            "-Cno-prepopulate-passes",
            "-Cextra-filename=",
        ]);
        // A path within `--emit` could have a comma. For several outputs, rustc changes the extension of this one.
        rustc.args(["--emit=llvm-ir,dep-info", "-o"]).arg(folder.join(stem));
        let ran = rustc.output().cannot("run", rustc.get_program())?;
        let ir = folder.join(stem).with_extension("ll");
        Ok(match ran.status.success() {
            true => Ok(fs::read_to_string(&ir).cannot("read", ir)?),
            false => Err(String::from_utf8_lossy(&ran.stderr).into()),
        })
    }
}
