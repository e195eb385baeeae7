//! The C++ header of a library of device functions.

use anyhow::{Context, Result, bail};
use cbindgen::{Builder, Config, Language};
use std::path::Path;

/// Declares `functions`, and the types that they use. A `cbindgen.toml` beside the manifest is followed.
pub fn generate(manifest: &Path, functions: &[String]) -> Result<Vec<u8>> {
    let folder = std::path::absolute(manifest)?;
    let folder = if folder.is_dir() { folder } else { folder.with_file_name("") };
    let settings = folder.join("cbindgen.toml");
    let mut config = match settings.exists() {
        true => Config::from_file(&settings).map_err(anyhow::Error::msg)?,
        false => {
            let mut config = Config::default();
            (config.pragma_once, config.no_includes) = (true, true);
            config.sys_includes = ["cstddef", "cstdint"].map(String::from).into();
            config.usize_is_size_t = true;
            config
        }
    };
    config.language = Language::Cxx;
    config.function.prefix = Some("__device__".into());
    config.autogen_warning = Some("// Written by `warpkiln build --header`.".into());

    let mut bindings = Builder::new()
        .with_config(config)
        .with_crate(&folder)
        .generate()
        .context("cannot write the header")?;
    bindings.functions.retain(|function| functions.iter().any(|name| name == function.path.name()));
    bindings.globals.clear();
    if let Some(name) =
        functions.iter().find(|name| bindings.functions.iter().all(|own| own.path.name() != *name))
    {
        bail!(
            "cannot declare `{name}` in the header\n\
             help: it must be `extern \"C\"`, with only types that C has; one that a macro or another crate defines needs `[parse]` settings in cbindgen.toml"
        );
    }
    let mut header = Vec::new();
    bindings.write(&mut header);
    Ok(header)
}
