//! What the builder does while rustc is compiling a host's crate. Each result is Rust, for a macro to expand to.

use super::{CudaBuilder, DebugInfo, run::Tools};
use crate::{
    CudaBuilderError, Result,
    cargo::watch::Inputs,
    digest, embed,
    host::{HostPlan, Wishes},
    placeholder,
    program::{Build, Invocation},
};
use serde::{Deserialize, Serialize};
use std::{env, fs, io, path::Path};
use warpkiln_toolkit::{Environment, IoContext, store};

/// How a build script made an embedded module.
#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub builder: CudaBuilder,
    /// The IDs of its packages.
    pub packages: Vec<String>,
    /// A hash of their features on the host, at the time.
    pub features: String,
    pub has_generic_kernels: bool,
}

const RECIPE_FILE: &str = "recipe.json";

impl Recipe {
    pub fn write(&self, folder: &Path) -> Result<()> {
        Ok(store::write(&folder.join(RECIPE_FILE), serde_json::json!(self).to_string().as_bytes())?)
    }
}

impl CudaBuilder {
    /// From the arguments of `compile_kernels!`. Rust's literals are TOML's too.
    pub(crate) fn with_options(env: &Environment, text: &str) -> Result<Self> {
        let bad = |reason: &dyn ToString| CudaBuilderError::BadOption(reason.to_string());
        let table = format!("{{ {} }}", text.replace('\n', " ").trim().trim_end_matches(','));
        let table: toml_edit::Value =
            table.parse().map_err(|error: toml_edit::TomlError| bad(&error.message()))?;
        let mut builder = Self::new("");
        for (name, value) in table.as_inline_table().into_iter().flatten() {
            let wrong = |kind| bad(&format!("`{name}` takes {kind}"));
            let (switch, text) = (
                value.as_bool().ok_or_else(|| wrong("`true` or `false`")),
                value.as_str().ok_or_else(|| wrong("a string")),
            );
            let bytes = value
                .as_integer()
                .and_then(|number| number.try_into().ok())
                .ok_or_else(|| wrong("a number of bytes"));
            let items = value.as_array().into_iter().flatten().map(toml_edit::Value::as_str);
            let list = items
                .collect::<Option<Vec<_>>>()
                .filter(|_| value.is_array())
                .ok_or_else(|| wrong("a list of strings"));
            builder = match name {
                "arch" => builder.arch(text?.parse()?),
                "cubins" => builder
                    .cubins(&list?.into_iter().map(str::parse).collect::<Result<Vec<_>, _>>()?),
                "link" => {
                    let package = env.path("CARGO_MANIFEST_DIR").unwrap_or_default();
                    builder
                        .cpp
                        .files
                        .extend(list?.into_iter().map(|path| (package.clone(), path.into())));
                    builder
                }
                "nvcc_args" => builder.nvcc_args(&list?),
                "debug" => builder.debug(if switch? { DebugInfo::Full } else { DebugInfo::None }),
                "release" => builder.release(switch?),
                "generate_line_info" => builder.generate_line_info(switch?),
                "stack_size" => builder.stack_size(bytes?),
                "heap_size" => builder.heap_size(bytes?),
                "ftz" => builder.ftz(switch?),
                "fast_sqrt" => builder.fast_sqrt(switch?),
                "fast_div" => builder.fast_div(switch?),
                "fma_contraction" => builder.fma_contraction(switch?),
                "override_libm" => builder.override_libm(switch?),
                "panic_messages" => builder.panic_messages(switch?),
                "use_constant_memory_space" => builder.use_constant_memory_space(switch?),
                _ => return Err(bad(&format!("there is no option `{name}`"))),
            };
        }
        Ok(builder)
    }

    /// For `compile_kernels!`.
    pub(crate) fn compile_instances(
        &self,
        env: &Environment,
        on_host: &Invocation,
    ) -> Result<String> {
        if placeholder::is_wanted(env) {
            return Ok(String::new());
        }
        let asked = self.clone().with_those_of_command(env);
        let Tools { toolkit, compiler, options, cubins } = asked.tools(env, true)?;
        let (nvvm_ir, dump_folder) = (asked.final_module_path, asked.dump_folder);
        let wishes = Wishes {
            release: self.release,
            arguments: &[],
            may_differ: &self.may_differ,
            is_embedded: true,
            has_variables: options.variables,
        };
        Build {
            env,
            on_host,
            toolkit,
            compiler,
            options,
            cubins,
            wishes,
            cpp: asked.cpp,
            nvvm_ir,
            dump_folder,
        }
        .run()
    }

    /// For `include_kernels!`. It adds the instances of generic kernels. And since cargo runs no build script again when
    /// only a dependency's features change, it builds the module again if they have.
    pub(crate) fn revise_embedded(
        env: &Environment,
        on_host: &Invocation,
        folder: &Path,
    ) -> Result<String> {
        let recipe = folder.join(RECIPE_FILE);
        let text = fs::read(&recipe).cannot("read", &recipe)?;
        let Recipe { builder, packages, features, has_generic_kernels } =
            serde_json::from_slice(&text).map_err(io::Error::from).cannot("read", recipe)?;
        let builder = Self { final_module_path: None, dump_folder: None, ..builder };
        let mut code = if has_generic_kernels {
            builder.compile_instances(env, on_host)?
        } else {
            String::new()
        };
        let mut manifest = format!("include!({:?})", folder.join(embed::MANIFEST_FILE));

        // The host's arguments name its dependencies by a hash of their features.
        let verdict = crate::cargo::build_script::outer_target_folder(env)
            .unwrap_or_default()
            .join("warpkiln/current")
            .join(digest((on_host, &text)));
        if !verdict.exists() {
            let (tools, mut inputs) = (builder.tools(env, true)?, Inputs::default());
            let plan = HostPlan::read(env, &tools.compiler, &mut inputs);
            if plan.features_of(&packages) == features {
                store::write(&verdict, b"")?;
            } else {
                // The kernel crate's path is relative to that.
                let package = plan.manifest.with_file_name("");
                env::set_current_dir(&package).cannot("enter", package)?;
                let built = builder.compile(env, &tools, Some(&plan), true, &mut inputs)?;
                manifest = built.images(&tools)?.inline(&built.description);
            }
        }
        if !code.is_empty() {
            code = format!("const _: () = {{ {code} }};");
        }
        Ok(format!("{{ {code} ::core::option::Option::Some({manifest}) }}"))
    }
}
