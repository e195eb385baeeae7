//! The Rust that embeds a module: its PTX, its cubins, and a manifest that lists them.

use crate::{CudaBuilderError, NvvmArch, Result, cargo::unit_graph, digest};
use cargo_metadata::Artifact;
use std::{fs, path::Path, thread};
use warpkiln_abi::instance::Piece;
use warpkiln_backend::{Contents, Item};
use warpkiln_toolkit::{Environment, IoContext, Toolkit, settings, store};

/// The setting is for a whole build, in which one module may be for newer GPUs than another.
pub fn default_cubins(env: &Environment, ptx: NvvmArch) -> Result<Vec<NvvmArch>> {
    let setting = env.get(settings::CUBINS).unwrap_or_default().to_string_lossy();
    let names = setting.split([' ', ',']).filter(|name| !name.is_empty());
    let mut cubins = names.map(str::parse).collect::<Result<Vec<NvvmArch>, _>>()?;
    cubins.retain(|cubin| cubin.features().any(|feature| feature == ptx));
    Ok(cubins)
}

pub fn check_cubins(toolkit: &Toolkit, ptx: NvvmArch, cubins: &[NvvmArch]) -> Result<()> {
    for &cubin in cubins {
        toolkit.check_arch(cubin)?;
        if !cubin.features().any(|feature| feature == ptx) {
            return Err(CudaBuilderError::CubinTooOld { ptx, cubin });
        }
    }
    Ok(())
}

/// The fields of the [`Manifest`](warpkiln_abi::manifest::Manifest) that say what is in the module, as Rust.
pub fn describe(contents: &Contents, crates: &[Artifact], may_differ: &[String]) -> String {
    let features_of = |member: &Artifact| {
        let (name, version) = unit_graph::name_and_version(&member.package_id.repr)?;
        let package = format!("{name}@{version}");
        let has_kernel =
            contents.kernels.iter().any(|kernel| kernel.key.split('/').next() == Some(&package));
        has_kernel.then(|| format!("({package:?}, &{:?}), ", member.features))
    };
    // Published crates' statics are caches, which the host's own threads may be using.
    let own: Vec<_> =
        own_crates(crates).map(|member| member.target.name.replace('-', "_")).collect();
    let is_own = |path: &&String| {
        !path.contains("::")
            || own.iter().any(|name| path.trim_start_matches('<').split("::").next() == Some(name))
    };
    format!(
        "instances: &[], kernels: &[{}], constants: &[{}], statics: &{:?}, features: &[{}], may_differ: &{may_differ:?}",
        list(&contents.kernels),
        list(&contents.constants),
        Vec::from_iter(contents.statics.iter().filter(is_own)),
        crates.iter().filter_map(features_of).collect::<String>(),
    )
}

/// Likewise for a program, with what [`describe_instance`] gave.
pub fn describe_program(contents: &Contents, instances: &str) -> String {
    let Contents { kernels, constants, statics, .. } = contents;
    format!(
        "instances: &[{instances}], kernels: &[{}], constants: &[{}], statics: &{statics:?}, features: &[], may_differ: &[]",
        list(kernels),
        list(constants)
    )
}

pub fn describe_instance(anchor: &str, name: &str, closures: &[Vec<Piece>]) -> String {
    let closures: String = closures.iter().map(|pieces| format!("&{pieces:?}, ")).collect();
    format!(
        "{{ #[allow(unused_imports)] use abi::instance::{{Instance, Kind::*, Piece}}; Instance {{ anchor: {anchor:?}, name: {name:?}, closures: &[{closures}] }} }}, "
    )
}

fn list(items: &[Item]) -> String {
    let literal = |Item { key, name, layout }: &Item| {
        format!("abi::manifest::Item {{ key: {key:?}, name: {name:?}, layout: {layout} }}, ")
    };
    items.iter().map(literal).collect()
}

/// A statement that has rustc show it. On stable Rust a macro has no other way.
pub fn warning(text: &str) -> String {
    match text.trim_start_matches("warning: ") {
        "" => String::new(),
        text => format!("{{ #[deprecated = {text:?}] struct Kernels; let _ = Kernels; }}"),
    }
}

/// Those that the user can edit.
pub fn own_crates(crates: &[Artifact]) -> impl Iterator<Item = &Artifact> {
    crates.iter().filter(|member| unit_graph::is_own(&member.package_id.repr))
}

/// A module's code, in every form that is embedded.
pub struct Images {
    arch: NvvmArch,
    ptx: String,
    cubins: Vec<(NvvmArch, Vec<u8>)>,
}

impl Images {
    /// `ptx` is in the module's cache folder, which the caller has locked.
    pub fn assemble(
        toolkit: &Toolkit,
        ptx: &Path,
        arch: NvvmArch,
        cubins: &[NvvmArch],
    ) -> Result<Self> {
        let text = fs::read_to_string(ptx).cannot("read", ptx)?;
        let stamp = &digest((&text, &toolkit.ptxas));
        let cubins = thread::scope(|scope| {
            let assemble =
                |&arch| scope.spawn(move || Ok((arch, cached_cubin(toolkit, ptx, arch, stamp)?)));
            let jobs = Vec::from_iter(cubins.iter().map(assemble));
            jobs.into_iter()
                .map(|job| job.join().expect("assembling does not panic"))
                .collect::<Result<_>>()
        })?;
        Ok(Self { arch, ptx: text, cubins })
    }

    /// A manifest with the code itself. To cargo, a file that a macro has written is one that has changed since rustc started.
    pub fn inline(&self, description: &str) -> String {
        self.manifest(
            &format!("{:?}", self.ptx),
            |_, bytes| format!("b\"{}\"", bytes.escape_ascii()),
            description,
        )
    }

    /// Fills the folder that `include_kernels!` embeds. `name` is the module's, for the macro's request.
    pub fn write(&self, folder: &Path, name: &str, description: &str) -> Result<()> {
        store::write(&folder.join("module.ptx"), self.ptx.as_bytes())?;
        let file = |arch: NvvmArch| format!("{}.cubin", arch.sm_name());
        self.cubins
            .iter()
            .try_for_each(|(arch, bytes)| store::write(&folder.join(file(*arch)), bytes))?;
        let manifest = self.manifest(
            "include_str!(\"module.ptx\")",
            |arch, _| format!("include_bytes!({:?})", file(arch)),
            description,
        );
        store::write(&folder.join(MANIFEST_FILE), manifest.as_bytes())?;
        let listing = format!(
            "compile! {{ {:?} [embedded {name:?}] {{ ::core::option::Option::Some(include!({:?})) }} }}\n",
            crate::program_for_macros(),
            folder.join(MANIFEST_FILE),
        );
        Ok(store::write(&folder.join("image.rs"), listing.as_bytes())?)
    }

    /// The version is a constant of its own, which rustc checks even if the rest does not fit the host's types.
    fn manifest(
        &self,
        ptx: &str,
        cubin: impl Fn(NvvmArch, &[u8]) -> String,
        description: &str,
    ) -> String {
        let cubins: String = self
            .cubins
            .iter()
            .map(|(arch, bytes)| format!("({:?}, {}), ", arch.sm_name(), cubin(*arch, bytes)))
            .collect();
        format!(
            "{{ const _: () = abi::expect_version(\"the build script's warpkiln-build\", {}, \"the warpkiln crate\");\n\
             abi::manifest::Manifest {{ arch: {:?}, ptx: {ptx}, cubins: &[{cubins}], {description} }} }}\n",
            warpkiln_abi::VERSION,
            self.arch.sm_name(),
        )
    }
}

/// Beside `image.rs`.
pub const MANIFEST_FILE: &str = "manifest.rs";

pub fn write_nothing(folder: &Path) -> Result<()> {
    Ok(store::write(
        &folder.join("image.rs"),
        b"{ let _ = abi::VERSION; ::core::option::Option::None }\n",
    )?)
}

/// cargo buries a build script's failure under its output, and shows a compile error as it is.
pub fn write_error(folder: &Path, error: &CudaBuilderError) -> Result<()> {
    // There is no such file, so cargo runs the script again each time.
    println!("cargo::rerun-if-changed={}", folder.join("failed").display());
    let listing =
        format!("{{ let _ = abi::VERSION; ::core::compile_error!({:?}) }}\n", error.to_string());
    Ok(store::write(&folder.join("image.rs"), listing.as_bytes())?)
}

/// ptxas takes seconds to minutes, so another profile or a comment's edit does not run it again.
fn cached_cubin(toolkit: &Toolkit, ptx: &Path, arch: NvvmArch, stamp: &str) -> Result<Vec<u8>> {
    let prefix = format!("{}-", arch.sm_name());
    let file = ptx.with_file_name(format!("{prefix}{stamp}.cubin"));
    if let Ok(cubin) = fs::read(&file) {
        return Ok(cubin);
    }
    for stale in store::entries_named(&ptx.with_file_name(""), &prefix) {
        fs::remove_file(&stale).cannot("remove", stale)?;
    }
    let cubin = toolkit.assemble(ptx, arch)?;
    store::write(&file, &cubin)?;
    Ok(cubin)
}
