//! Finding libnvvm, libdevice and ptxas.

use crate::{Environment, Error, IoContext, NvvmArch, Result, pins::PINS, settings, store};
use serde::Deserialize;
use std::{
    fmt, fs,
    path::{Path, PathBuf},
    process::Command,
    str::FromStr,
};

/// Where each installer puts libnvvm: the folder below its root that has `bin/` and `nvvm/`, and the file there.
const LAYOUTS: [(&str, &str); 4] = [
    // NVIDIA's installer, conda, and `warpkiln setup`.
    ("", LIBNVVM),
    // nixpkgs.
    ("", "nvvm/lib/libnvvm.so"),
    // The wheels of CUDA 13, and that of CUDA 12.
    ("nvidia/cu13", "lib/libnvvm.so.4"),
    ("nvidia/cuda_nvcc", "nvvm/lib64/libnvvm.so"),
];
pub(crate) const LIBNVVM: &str = "nvvm/lib64/libnvvm.so.4";
pub(crate) const LIBDEVICE: &str = "nvvm/libdevice/libdevice.10.bc";
pub(crate) const PTXAS: &str = "bin/ptxas";

/// A CUDA release, such as 13.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct CudaRelease {
    pub major: u32,
    pub minor: u32,
}

impl CudaRelease {
    /// The release that `WARPKILN_CUDA` asks for, if it is set.
    pub fn requested(env: &Environment) -> Result<Option<Self>> {
        env.get(settings::CUDA).map(|text| text.to_string_lossy().parse()).transpose()
    }
}

impl FromStr for CudaRelease {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (major, minor) = text.trim().split_once('.')?;
            Some(Self { major: major.parse().ok()?, minor: minor.parse().ok()? })
        };
        parse().ok_or_else(|| Error::BadRelease(text.into()))
    }
}

impl TryFrom<String> for CudaRelease {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for CudaRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// The three files of a CUDA toolkit that Warpkiln uses, all from one install.
#[derive(Clone, Debug)]
pub struct Toolkit {
    pub root: PathBuf,
    pub release: CudaRelease,
    pub libnvvm: PathBuf,
    pub libdevice: PathBuf,
    pub ptxas: PathBuf,
}

impl Toolkit {
    /// The environment variables that other software sets to a toolkit's root.
    pub const ROOT_VARIABLES: [&str; 5] =
        ["CUDA_PATH", "CUDA_HOME", "CUDA_ROOT", "CUDA_TOOLKIT_ROOT_DIR", "CONDA_PREFIX"];

    /// Takes `WARPKILN_TOOLKIT`, else what `warpkiln setup` installed, else the first toolkit in
    /// the usual places. The library path plays no part.
    pub fn find(env: &Environment) -> Result<Self> {
        let wanted = CudaRelease::requested(env)?;
        let own_installs = own_installs(env, wanted);
        // Ours were checked as they were installed, and the check reads all of libnvvm.
        let checked = |root: &Path| match own_installs.iter().any(|own| own == root) {
            true => Self::open(root),
            false => Self::open(root)?.if_of_one_release(),
        };
        let open = |root: &Path| match (checked(root)?, wanted) {
            (toolkit, Some(wanted)) if toolkit.release != wanted => {
                Err(format!("it is CUDA {}, and {wanted} was asked for", toolkit.release))
            }
            (toolkit, _) => Ok(toolkit),
        };
        if let Some(path) = env.path(settings::TOOLKIT) {
            return open(&path).map_err(|reason| Error::BadToolkit { path, reason });
        }
        let mut searched = Vec::new();
        for root in own_installs.iter().cloned().chain(usual_places(env)) {
            match open(&root) {
                Ok(toolkit) => return Ok(toolkit),
                Err(reason) => searched.push(format!("{}: {reason}", root.display())),
            }
        }
        Err(Error::NoToolkit { wanted, searched })
    }

    /// One of NVIDIA's other programs: on the path, or else in any toolkit.
    pub fn find_program(env: &Environment, name: &str) -> Option<PathBuf> {
        let roots = env.path(settings::TOOLKIT).into_iter().chain(usual_places(env));
        env.program(name)
            .or_else(|| roots.map(|root| root.join("bin").join(name)).find(|file| file.is_file()))
    }

    /// The toolkit under `root` in any known layout, or why there is none.
    pub(crate) fn open(root: &Path) -> Result<Self, String> {
        if !root.is_dir() {
            return Err("no such folder".into());
        }
        let (base, libnvvm) = LAYOUTS
            .iter()
            // A user may name either folder.
            .flat_map(|(base, libnvvm)| {
                [root.join(base), root.into()].map(|base| (base.clone(), base.join(libnvvm)))
            })
            .find(|(_, libnvvm)| libnvvm.is_file())
            .ok_or("it has no libnvvm.so")?;
        let required = |relative: &str| {
            let path = base.join(relative);
            if path.is_file() { Ok(path) } else { Err(format!("it has no {relative}")) }
        };
        let (libdevice, ptxas) = (required(LIBDEVICE)?, required(PTXAS)?);
        let release = release_of(&ptxas)?;
        let oldest = PINS.cuda.oldest();
        if release < oldest {
            return Err(format!("it is CUDA {release}, and Warpkiln needs {oldest} or later"));
        }
        Ok(Self { root: root.into(), release, libnvvm, libdevice, ptxas })
    }

    /// pip pairs any libnvvm with ptxas, which refuses all PTX from a newer one.
    pub(crate) fn if_of_one_release(self) -> Result<Self, String> {
        let library = fs::read(&self.libnvvm)
            .map_err(|cause| format!("its libnvvm cannot be read: {cause}"))?;
        // It has no call for its release, but holds the heading that it writes.
        match stated_release(&library).filter(|&release| release != self.release) {
            Some(other) => Err(format!(
                "its libnvvm is from CUDA {other}, and its ptxas from CUDA {}",
                self.release
            )),
            None => Ok(self),
        }
    }

    /// Fails, naming the release that is needed, if this one cannot compile for `arch`.
    pub fn check_arch(&self, arch: NvvmArch) -> Result<()> {
        arch.needs_other_than(self.release).map_or(Ok(()), |needs| {
            let root = self.root.clone();
            Err(Error::ArchNeedsOtherRelease { arch, needs, found: self.release, root })
        })
    }

    /// Assembles a PTX file with ptxas and returns the cubin.
    pub fn assemble(&self, ptx: &Path, arch: NvvmArch) -> Result<Vec<u8>> {
        Ok(self.run_ptxas(ptx, arch, &[])?.stdout)
    }

    /// What each kernel takes on that GPU, by name.
    pub fn resources(&self, ptx: &Path, arch: NvvmArch) -> Result<Vec<(String, crate::Resources)>> {
        let log = self.run_ptxas(ptx, arch, &["--verbose"])?.stderr;
        Ok(crate::Resources::parse(&String::from_utf8_lossy(&log)))
    }

    fn run_ptxas(
        &self,
        ptx: &Path,
        arch: NvvmArch,
        flags: &[&str],
    ) -> Result<std::process::Output> {
        self.check_arch(arch)?;
        // Through a pipe, since ptxas reports success when a full disk cuts its file short.
        let output = Command::new(&self.ptxas)
            .args(["--gpu-name", &arch.sm_name(), "--output-file", "/dev/stdout"])
            .args(flags)
            // Absolute, so that a name starting with `-` is not taken for an option.
            .arg(std::path::absolute(ptx).cannot("find", ptx)?)
            .output()
            .cannot("run", &self.ptxas)?;
        if !output.status.success() {
            let log = format!("{}{}", String::from_utf8_lossy(&output.stderr), output.status);
            return Err(Error::Assemble { ptx: ptx.into(), arch, log });
        }
        Ok(output)
    }
}

/// Where `warpkiln setup` puts one version.
pub(crate) fn install_folder(cache: &Path, version: &str) -> PathBuf {
    cache.join(format!("cuda-{version}-{}", std::env::consts::ARCH))
}

/// The preferred release whether or not it is installed, so that errors name it; then the others.
fn own_installs(env: &Environment, wanted: Option<CudaRelease>) -> Vec<PathBuf> {
    let Ok(cache) = env.cache() else { return Vec::new() };
    let preferred = wanted.unwrap_or(PINS.cuda.default);
    let mut folders = Vec::new();
    for (&release, pin) in &PINS.cuda.releases {
        let folder = install_folder(&cache, &pin.version);
        if release == preferred {
            folders.insert(0, folder);
        } else if folder.is_dir() {
            folders.push(folder);
        }
    }
    folders
}

pub(crate) fn usual_places(env: &Environment) -> Vec<PathBuf> {
    let mut roots: Vec<_> =
        Toolkit::ROOT_VARIABLES.iter().filter_map(|name| env.path(name)).collect();
    let user_prefix = env.path("HOME").map(|home| home.join(".local"));
    for prefix in [env.path("VIRTUAL_ENV"), env.path("CONDA_PREFIX"), user_prefix].iter().flatten()
    {
        let pythons = store::entries_named(&prefix.join("lib"), "python3").into_iter();
        let packages = pythons.map(|python| python.join("site-packages"));
        roots.extend(packages.filter(|packages| packages.join("nvidia").is_dir()));
    }
    if let Some(ptxas) = env.program("ptxas") {
        // Both, since a merged tree links to its parts and /usr/bin links into a toolkit.
        let resolved = ptxas.canonicalize().ok();
        let paths = [Some(ptxas), resolved].into_iter().flatten();
        roots.extend(paths.filter_map(|path| Some(path.parent()?.parent()?.to_owned())));
    }
    roots.extend(["usr/local/cuda", "opt/cuda"].map(|folder| env.root().join(folder)));
    roots.extend(store::entries_named(&env.root().join("usr/local"), "cuda-").into_iter().rev());
    let mut seen = std::collections::HashSet::new();
    roots.retain(|root| seen.insert(root.clone()));
    roots
}

pub(crate) fn release_of(program: &Path) -> Result<CudaRelease, String> {
    let name = program.file_name().unwrap_or_default().display();
    let output = Command::new(program).arg("--version").output();
    let output = output.map_err(|cause| format!("its {name} does not run: {cause}"))?;
    stated_release(&output.stdout).ok_or_else(|| format!("its {name} does not state a release"))
}

/// From words such as "Cuda compilation tools, release 13.0, V13.0.88".
fn stated_release(bytes: &[u8]) -> Option<CudaRelease> {
    const HEADING: &[u8] = b"Cuda compilation tools, release ";
    let rest = &bytes[memchr::memmem::find(bytes, HEADING)? + HEADING.len()..];
    str::from_utf8(rest.split(|&byte| byte == b',').next()?).ok()?.parse().ok()
}
