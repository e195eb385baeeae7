//! Takes a kernel crate through cargo and the back end.

use super::{CudaBuilder, DebugInfo, DeviceLibrary, EmitOption, for_macros::Recipe};
use crate::{
    CudaBuilderError, NvvmArch, Result,
    cargo::{archive, build_script, watch::Inputs},
    diagnose, digest,
    embed::{self, Images},
    host::{self, HostPlan, Wishes},
    module_cache::ModuleCache,
    placeholder,
};
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};
use warpkiln_backend::{Contents, Options, diagnostic};
use warpkiln_toolkit::{Compiler, Environment, IoContext, Toolkit, settings, store};

/// The builder's settings, with the defaults filled in.
pub struct Tools {
    pub toolkit: Toolkit,
    pub compiler: Compiler,
    pub options: Options,
    pub cubins: Vec<NvvmArch>,
}

pub struct Built {
    /// It keeps the next two from changing.
    cache: ModuleCache,
    ptx: PathBuf,
    pub contents: Contents,
    /// For [`Images`].
    pub description: String,
    /// The IDs of the packages in it.
    packages: Vec<String>,
    target_folder: PathBuf,
}

impl Built {
    pub fn images(&self, tools: &Tools) -> Result<Images> {
        Images::assemble(&tools.toolkit, &self.ptx, tools.options.arch, &tools.cubins)
    }
}

impl CudaBuilder {
    /// `embed_in` is a folder, and the module's name.
    pub(super) fn build_and(self, embed_in: Option<(&Path, &str)>) -> Result<PathBuf> {
        if self.optix {
            return Err(CudaBuilderError::Optix);
        }
        let env = Environment::current();
        let placeholder = || {
            placeholder::write(&env, embed_in.map(|(folder, _)| folder), self.copy_to.as_deref())
        };
        if placeholder::is_wanted(&env) {
            return placeholder();
        }
        self.build_in(&env, embed_in).or_else(|error| {
            if placeholder::may_follow(&env, &error) { placeholder() } else { Err(error) }
        })
    }

    fn build_in(&self, env: &Environment, embed_in: Option<(&Path, &str)>) -> Result<PathBuf> {
        if let Some(manifest) = self.kernel_crate.manifest()?
            && let Some(ptx) = self.build_host_program(env, &manifest)?
        {
            return Ok(ptx);
        }
        let tools = self.tools(env, embed_in.is_some())?;
        let mut inputs =
            Inputs { files: [tools.toolkit.libnvvm.clone()].into(), ..Inputs::default() };
        let plan =
            build_script::out_dir(env).map(|_| HostPlan::read(env, &tools.compiler, &mut inputs));
        let built = self.compile(env, &tools, plan.as_ref(), embed_in.is_some(), &mut inputs)?;
        match (embed_in, &plan) {
            (Some((folder, name)), _) => {
                built.images(&tools)?.write(folder, name, &built.description)?;
                let features =
                    plan.map(|plan| plan.features_of(&built.packages)).unwrap_or_default();
                let (packages, has_generic_kernels) =
                    (built.packages.clone(), built.contents.has_generic_kernels);
                Recipe { builder: self.clone(), packages, features, has_generic_kernels }
                    .write(folder)?;
            }
            // cargo keeps one result of a build script for every command. One that only some should get must not be kept.
            (None, Some(plan)) => {
                inputs.is_always_stale = plan.is_unusual(env, &tools.compiler, &built.packages)
            }
            (None, None) => {}
        }
        let (job, ptx) = (&built.cache.job, self.copy_to.clone().unwrap_or(built.ptx.clone()));
        let emitted = self.emit.iter().map(|option| match option {
            EmitOption::LlvmIr => (job.nvvm_ir(), ptx.with_extension("ll")),
            EmitOption::Bitcode => (job.bitcode(), ptx.with_extension("bc")),
        });
        let final_module = self.final_module_path.clone().map(|path| (job.nvvm_ir(), path));
        // The PTX goes last, so that it changes only if everything else succeeded.
        for (from, to) in emitted.chain(final_module).chain([(built.ptx.clone(), ptx.clone())]) {
            store::write(&to, &fs::read(&from).cannot("read", from)?)?;
        }
        build_script::warn(env, &diagnostic::render(&built.contents.warnings));
        inputs.tell_cargo(env, &built.target_folder)?;
        Ok(ptx)
    }

    pub(super) fn build_library(&self, env: &Environment) -> Result<DeviceLibrary> {
        let mut tools = self.tools(env, false)?;
        // Inline assembly cannot carry them.
        (tools.options.line_info, tools.options.variables) = (false, false);
        tools.options.library = Some(String::new());
        let mut inputs = Inputs::default();
        let built = self.compile(env, &tools, None, false, &mut inputs)?;
        build_script::warn(env, &diagnostic::render(&built.contents.warnings));
        inputs.tell_cargo(env, &built.target_folder)?;
        let file = built.cache.job.ltoir();
        Ok(DeviceLibrary {
            ltoir: fs::read(&file).cannot("read", file)?,
            functions: built.contents.exports,
        })
    }

    pub(super) fn tools(&self, env: &Environment, is_embedded: bool) -> Result<Tools> {
        let toolkit = Toolkit::find(env)?;
        let asked = match &*env.get(settings::DEBUG).unwrap_or_default().to_string_lossy() {
            "" => DebugInfo::None,
            "lines" => DebugInfo::LineTables,
            "full" => DebugInfo::Full,
            other => return Err(CudaBuilderError::BadDebugSetting(other.into())),
        };
        let levels = [self.debug, asked];
        let options = Options {
            arch: self.chosen_arch(env)?,
            line_info: self.line_info.unwrap_or(self.release == Some(false))
                || levels != [DebugInfo::None; 2],
            variables: levels.contains(&DebugInfo::Full),
            ..self.options.clone()
        };
        toolkit.check_arch(options.arch)?;
        let cubins = match &self.cubins {
            None if is_embedded => embed::default_cubins(env, options.arch)?,
            named => named.clone().unwrap_or_default(),
        };
        embed::check_cubins(&toolkit, options.arch, &cubins)?;
        Ok(Tools { toolkit, compiler: Compiler::find(env)?, options, cubins })
    }

    pub(super) fn compile(
        &self,
        env: &Environment,
        Tools { toolkit, compiler, options, .. }: &Tools,
        plan: Option<&HostPlan>,
        is_embedded: bool,
        inputs: &mut Inputs,
    ) -> Result<Built> {
        let libllvm = compiler.libllvm(env)?;
        let wishes = Wishes {
            release: self.release,
            arguments: &self.build_args,
            may_differ: &self.may_differ,
            is_embedded,
            has_variables: options.variables,
        };
        let (cargo, build) = host::follow(plan, &wishes, |pins| {
            self.kernel_crate.open(env, compiler, options.arch, plan, pins, inputs)
        })?;

        let key =
            digest((&cargo.manifest, build.release, &build.arguments, options, &toolkit.root));
        let folder =
            cargo.target_folder.join(format!("modules/{}-{}-{key}", cargo.package, options.arch));
        let workspace = cargo.outer_workspace.clone().unwrap_or(cargo.workspace.clone());
        let mut cache = ModuleCache::open(
            folder,
            &cargo.package,
            workspace,
            options.clone(),
            toolkit,
            libllvm,
        )?;
        let crates =
            archive::build(&cargo, build.release, &build.arguments, &cache.job.archive(), inputs)
                .map_err(|failure| build.blame_features(diagnose::explain(failure, &cargo)))?;
        let own = embed::own_crates(&crates).filter_map(|member| member.manifest_path.parent());
        cache.job.own_packages = Vec::from_iter(own.map(PathBuf::from).collect::<BTreeSet<_>>());
        cache.job.cpp = self.cpp.prepare(env, toolkit, options, &cache.job.folder, inputs)?;
        if let Some(name) = &mut cache.job.options.library {
            *name = cargo.package.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        }
        let outcome = cache.compile();
        cache.copy_dumps(self.dump_folder.as_deref())?;
        let (ptx, contents) = outcome.map_err(|error| match error {
            CudaBuilderError::Backend(warpkiln_backend::Error::NoKernels) => {
                CudaBuilderError::NoKernels(cargo.package.clone())
            }
            other => other,
        })?;
        if contents.kernels.is_empty() && contents.exports.is_empty() && !is_embedded {
            return Err(CudaBuilderError::OnlyGenericKernels(cargo.package));
        }
        let description = embed::describe(&contents, &crates, &build.may_differ);
        let packages = build.crates.iter().map(|member| member.id.clone()).collect();
        Ok(Built {
            cache,
            ptx,
            contents,
            description,
            packages,
            target_folder: cargo.target_folder,
        })
    }
}
