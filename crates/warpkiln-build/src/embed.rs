//! The folder that `warpkiln::include_kernels!` embeds: the PTX, the cubins, and Rust that lists them.

use crate::{CudaBuilderError, NvvmArch, Result, cargo::unit_graph, digest};
use cargo_metadata::Artifact;
use std::{fs, path::Path, thread};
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
    let list = |items: &[Item]| -> String {
        let literal = |Item { key, name, layout }: &Item| {
            format!("Item {{ key: {key:?}, name: {name:?}, layout: {layout} }}, ")
        };
        items.iter().map(literal).collect()
    };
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
        "kernels: &[{}], constants: &[{}], statics: &{:?}, features: &[{}], may_differ: &{may_differ:?}",
        list(&contents.kernels),
        list(&contents.constants),
        Vec::from_iter(contents.statics.iter().filter(is_own)),
        crates.iter().filter_map(features_of).collect::<String>(),
    )
}

/// Those that the user can edit.
pub fn own_crates(crates: &[Artifact]) -> impl Iterator<Item = &Artifact> {
    let is_own = |id: &str| {
        unit_graph::is_local(id)
            && unit_graph::name_and_version(id)
                .is_some_and(|(name, _)| name != unit_graph::DEVICE_LIBRARY)
    };
    crates.iter().filter(move |member| is_own(&member.package_id.repr))
}

/// `ptx` is in the module's cache folder, which the caller has locked.
pub fn write(
    folder: &Path,
    toolkit: &Toolkit,
    ptx: &Path,
    arch: NvvmArch,
    cubins: &[NvvmArch],
    description: &str,
) -> Result<()> {
    let text = fs::read_to_string(ptx).cannot("read", ptx)?;
    let stamp = digest((&text, &toolkit.ptxas));
    let assemble = |arch: NvvmArch| -> Result<String> {
        let name = format!("{}.cubin", arch.sm_name());
        store::write(&folder.join(&name), &cached_cubin(toolkit, ptx, arch, &stamp)?)?;
        Ok(format!("({:?}, include_bytes!({name:?}))", arch.sm_name()))
    };
    let cubins = thread::scope(|scope| {
        let jobs: Vec<_> = cubins.iter().map(|&arch| scope.spawn(move || assemble(arch))).collect();
        jobs.into_iter()
            .map(|job| job.join().expect("assembling does not panic"))
            .collect::<Result<Vec<_>>>()
    })?;
    store::write(&folder.join("module.ptx"), text.as_bytes())?;
    // The version is a constant of its own, which rustc checks even if the rest does not fit the host's types.
    let listing = format!(
        "{{ use abi::{{expect_version, manifest::{{Item, Manifest}}}};\n\
         const _: () = expect_version(\"the build script's warpkiln-build\", {}, \"the warpkiln crate\");\n\
         ::core::option::Option::Some(Manifest {{ arch: {:?}, ptx: include_str!(\"module.ptx\"), cubins: &[{}], {description} }}) }}\n",
        warpkiln_abi::VERSION,
        arch.sm_name(),
        cubins.join(", ")
    );
    Ok(store::write(&folder.join("image.rs"), listing.as_bytes())?)
}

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
