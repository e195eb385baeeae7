//! Where a new project gets Warpkiln's crates.

use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};
use toml_edit::{InlineTable, Table, value};

const CRATES: [&str; 3] = ["warpkiln", "warpkiln-build", "warpkiln-std"];
/// What a published package needs beside them.
const THEIR_DEPENDENCIES: [&str; 7] = [
    "warpkiln-abi",
    "warpkiln-backend",
    "warpkiln-cpu",
    "warpkiln-driver",
    "warpkiln-macros",
    "warpkiln-ptx",
    "warpkiln-toolkit",
];
pub const HELPER: &str = "find_cuda_helper";

pub enum Source {
    /// The repository's root.
    Checkout(PathBuf),
    Git {
        url: String,
        revision: Option<String>,
    },
    /// A folder of what `cargo package` makes, unpacked.
    Packages(PathBuf),
    Registry,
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
        } else if package
            .ancestors()
            .nth(2)
            .is_some_and(|sources| sources.ends_with("registry/src"))
        {
            return Ok(Self::Registry);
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
        let has_all = |source: &Self| {
            CRATES.iter().all(|name| source.folder_of(name).is_some_and(|folder| folder.is_dir()))
        };
        [Self::Checkout(folder.clone()), Self::Packages(folder)].into_iter().find(has_all)
    }

    fn folder_of(&self, name: &str) -> Option<PathBuf> {
        match self {
            Self::Checkout(root) => Some(root.join("crates").join(name)),
            Self::Packages(folder) => {
                Some(folder.join(format!("{name}-{}", env!("CARGO_PKG_VERSION"))))
            }
            Self::Git { .. } | Self::Registry => None,
        }
    }

    /// Our `find_cuda_helper` is not a published crate, so a project without the repository has its own copy.
    pub fn has_helper(&self) -> bool {
        matches!(self, Self::Checkout(_) | Self::Git { .. })
    }

    /// The `[patch.crates-io]` table of the project's Cargo.toml.
    pub fn patches(&self) -> Result<Table> {
        let names = match self {
            Self::Registry => Vec::new(),
            Self::Packages(_) => [&CRATES[..], &THEIR_DEPENDENCIES].concat(),
            _ => [&[HELPER][..], &CRATES].concat(),
        };
        let mut table = Table::new();
        if !self.has_helper() {
            table[HELPER] = value(InlineTable::from_iter([("path", HELPER)]));
        }
        for name in names {
            table[name] = value(self.dependency(name)?);
        }
        Ok(table)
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
            Self::Git { url, revision: None } => Some(format!("git+{url}")),
            Self::Git { url, revision: Some(commit) } if commit.len() == 40 => {
                Some(format!("git+{url}?allRefs=1&rev={commit}"))
            }
            Self::Git { url, revision: Some(name) } => Some(format!("git+{url}?ref={name}")),
            Self::Packages(_) | Self::Registry => None,
        }
    }
}
