//! Where a new project gets Warpkiln's crates.

use anyhow::{Context, Result, bail, ensure};
use std::{
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};
use toml_edit::{DocumentMut, InlineTable, Table, value};
use warpkiln_toolkit::IoContext;

const CRATE: &str = "warpkiln";
/// What its published package needs beside it.
const ITS_DEPENDENCIES: [&str; 11] = [
    "warpkiln-abi",
    "warpkiln-backend",
    "warpkiln-build",
    "warpkiln-cargo",
    "warpkiln-compiler",
    "warpkiln-cpu",
    "warpkiln-driver",
    "warpkiln-macros",
    "warpkiln-ptx",
    "warpkiln-std",
    "warpkiln-toolkit",
];
/// Where the template looks for the repository.
pub const FOLDER: &str = ".warpkiln";

pub enum Source {
    /// The repository's root.
    Checkout(PathBuf),
    /// The same in the Nix store, which garbage collection empties and other machines do not share.
    Copy(PathBuf),
    Git {
        url: String,
        revision: Option<String>,
    },
    /// A folder of what `cargo package` makes, unpacked.
    Packages(PathBuf),
}

impl Source {
    /// A folder, or a git URL with perhaps `#REVISION`.
    pub fn parse(text: &str) -> Result<Self> {
        if text.contains("://") {
            let (url, revision) = text
                .split_once('#')
                .map_or((text, None), |(url, revision)| (url, Some(revision.into())));
            return Ok(Self::Git { url: url.trim_start_matches("git+").into(), revision });
        }
        Self::in_folder(Path::new(text)).with_context(|| {
            format!("Warpkiln's crates are not in `{text}`\nhelp: name a checkout's root folder, or a git URL such as ssh://HOST/warpkiln")
        })
    }

    /// What this program was built from.
    pub fn own() -> Result<Self> {
        let package = Path::new(env!("CARGO_MANIFEST_DIR"));
        if let Some(url) = option_env!("WARPKILN_BUILT_FROM") {
            return Self::parse(url);
        }
        match package.ancestors().skip(1).take(2).find_map(Self::in_folder) {
            Some(source) => Ok(source),
            None => bail!(
                "this program was built in {}, and Warpkiln's crates are no longer beside it\nhelp: say where they are with --source",
                package.display()
            ),
        }
    }

    fn in_folder(folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().ok()?;
        let has_all = |source: &Self| source.folder_of(CRATE).is_some_and(|folder| folder.is_dir());
        let repository = if folder.starts_with("/nix/store") { Self::Copy } else { Self::Checkout };
        [repository(folder.clone()), Self::Packages(folder)].into_iter().find(has_all)
    }

    fn folder_of(&self, name: &str) -> Option<PathBuf> {
        match self {
            Self::Checkout(root) | Self::Copy(root) => Some(root.join("crates").join(name)),
            Self::Packages(folder) => {
                Some(folder.join(format!("{name}-{}", env!("CARGO_PKG_VERSION"))))
            }
            Self::Git { .. } => None,
        }
    }

    /// Makes the project's [`FOLDER`], if it is to have one.
    pub fn bring_into(&self, folder: &Path) -> Result<()> {
        match self {
            Self::Checkout(root) => symlink(root, folder).cannot("create", folder)?,
            Self::Copy(root) => {
                let mut cp = Command::new("cp");
                let status = cp.args(["-R", "--no-preserve=mode"]).args([root, folder]).status();
                let status = status.cannot("run", "cp")?;
                ensure!(
                    status.success(),
                    "cannot copy {}\nhelp: check that the disk has room",
                    root.display()
                );
            }
            Self::Git { .. } | Self::Packages(_) => {}
        }
        Ok(())
    }

    /// Points the template's Cargo.toml here. No entry may fall back on crates.io, where anyone could take our names.
    pub fn name_in(&self, manifest: &mut DocumentMut) -> Result<()> {
        if matches!(self, Self::Checkout(_) | Self::Copy(_)) {
            return Ok(());
        }
        manifest["workspace"].as_table_mut().and_then(|table| table.remove("exclude"));
        let dependencies =
            manifest["dependencies"].as_table_mut().context("the template has dependencies")?;
        dependencies.decor_mut().set_prefix("\n");
        let direct = Vec::from_iter(dependencies.iter().map(|(name, _)| name.to_owned()));
        for name in &direct {
            let mut entry = self.dependency(name)?;
            let further = dependencies[name]
                .as_inline_table()
                .into_iter()
                .flatten()
                .filter(|(key, _)| *key != "path");
            entry.extend(further.map(|(key, value)| (key, value.clone())));
            dependencies[name] = value(entry);
        }
        // Packages name each other by version.
        if matches!(self, Self::Packages(_)) {
            let mut patches = Table::new();
            let for_python =
                [CRATE, "warpkiln-python-macros"].into_iter().filter(|_| direct.len() > 1);
            for name in ITS_DEPENDENCIES.into_iter().chain(for_python) {
                patches[name] = value(self.dependency(name)?);
            }
            let mut outer = Table::from_iter([("crates-io", patches)]);
            outer.set_implicit(true);
            manifest["patch"] = outer.into();
        }
        Ok(())
    }

    fn dependency(&self, name: &str) -> Result<InlineTable> {
        if let Self::Git { url, revision } = self {
            let revision = revision.as_ref().map(|revision| ("rev", revision));
            return Ok([("git", url)].into_iter().chain(revision).collect());
        }
        let folder = self.folder_of(name).unwrap_or_default();
        let path = folder.to_str().with_context(|| {
            format!(
                "{} is not valid UTF-8, as cargo needs a path to be\nhelp: rename the folder",
                folder.display()
            )
        })?;
        Ok(InlineTable::from_iter([("path", path)]))
    }

    /// For the flake's input. Packages have no flake.
    pub fn flake_url(&self) -> Option<String> {
        let encode = |path: &Path| -> String {
            let byte = |&byte: &u8| match byte {
                b'/' | b'-' | b'.' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
                    char::from(byte).to_string()
                }
                _ => format!("%{byte:02X}"),
            };
            path.as_os_str().as_encoded_bytes().iter().map(byte).collect()
        };
        match self {
            Self::Checkout(root) if root.join(".git").exists() => {
                Some(format!("git+file://{}", encode(root)))
            }
            Self::Checkout(root) => Some(format!("path:{}", encode(root))),
            Self::Copy(_) => Some(format!("path:./{FOLDER}")),
            Self::Git { url, revision: None } => Some(format!("git+{url}")),
            Self::Git { url, revision: Some(commit) } if commit.len() == 40 => {
                Some(format!("git+{url}?allRefs=1&rev={commit}"))
            }
            Self::Git { url, revision: Some(name) } => Some(format!("git+{url}?ref={name}")),
            Self::Packages(_) => None,
        }
    }
}
