//! An FHS shell hides the host's /usr. These mounts put the driver where NixOS has it, which the
//! shell's loader and its ldconfig already search.

use crate::{DriverFiles, Origin};
use std::{
    ffi::{OsStr, OsString},
    fs,
    path::Path,
};

const DRIVER_LINK: &str = "/run/opengl-driver";

impl DriverFiles {
    /// Arguments for bubblewrap.
    pub fn bubblewrap_arguments(&self) -> Vec<OsString> {
        let on_host = |path: &str| self.root.join(path.trim_start_matches('/'));
        if self.libcuda.starts_with(on_host(DRIVER_LINK)) {
            return Vec::new();
        }
        // Only root could add to the real /run, so it is rebuilt from its entries.
        let mut arguments: Vec<OsString> = vec!["--tmpfs".into(), "/run".into()];
        let mut add = |flag: &str, from: &OsStr, to: &Path| {
            arguments.extend([flag.into(), from.into(), to.into()])
        };
        for entry in fs::read_dir(on_host("/run")).into_iter().flatten().flatten() {
            let inside = Path::new("/run").join(entry.file_name());
            match fs::read_link(entry.path()) {
                _ if inside == Path::new(DRIVER_LINK) => {}
                Ok(target) => add("--symlink", target.as_ref(), &inside),
                Err(_) => add("--bind-try", entry.path().as_ref(), &inside),
            }
        }

        // Each file once, under its real name, so that no library is loaded twice.
        let (lib, mut mounted) =
            (Path::new(DRIVER_LINK).join("lib"), std::collections::HashSet::new());
        let resolved: Vec<_> = self
            .libraries
            .iter()
            .filter_map(|(name, file)| Some((name, file.canonicalize().ok()?)))
            .collect();
        for (_, file) in &resolved {
            let name = file.file_name().unwrap_or_default();
            if mounted.insert(name) {
                add("--ro-bind", file.as_ref(), &lib.join(name));
            }
        }
        for (name, file) in resolved.iter().filter(|(name, _)| !mounted.contains(name.as_os_str()))
        {
            add("--symlink", file.file_name().unwrap_or_default(), &lib.join(name));
        }
        if let Some(program) = &self.nvidia_smi {
            add("--ro-bind", program.as_ref(), &Path::new(DRIVER_LINK).join("bin/nvidia-smi"));
        }
        // WSL's libcuda loads the real one from under here. Inside, /usr/lib is a link to lib64.
        if on_host("/usr/lib/wsl").is_dir() {
            add("--ro-bind", on_host("/usr/lib/wsl").as_ref(), Path::new("/usr/lib64/wsl"));
        }
        if self.origin == Origin::Setting {
            arguments.extend(["--unsetenv".into(), crate::LIBCUDA_SETTING.into()]);
        }
        arguments
    }
}
