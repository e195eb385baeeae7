//! Private mounts, and permission bits that bind root too. A machine may allow neither.

use crate::fixture::through;
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};
use test_support::succeeds;

const IS_INSIDE: &str = "WARPKILN_TEST_IS_IN_SANDBOX";
const IN_NAMESPACE: &[&str] = &["unshare", "--user", "--map-root-user", "--mount"];
const WITHOUT_OVERRIDE: &[&str] = &["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override"];

#[derive(Clone, Copy)]
pub enum Needs {
    Nothing,
    Mounts,
    Permissions,
}

impl Needs {
    /// Runs the test, in a new copy of this program if need be, or says why this machine cannot.
    pub fn run(self, name: &str, test: fn()) -> Result<(), String> {
        let wrapper = match self {
            _ if env::var_os(IS_INSIDE).is_some() => None,
            Self::Nothing => None,
            Self::Mounts => {
                let mounts =
                    "mkdir a && mount -t tmpfs none a && mount --bind -o ro a a && umount a";
                probe(IN_NAMESPACE, mounts).map_err(|why| format!("no mount namespace: {why}"))?;
                Some(IN_NAMESPACE)
            }
            Self::Permissions => {
                let is_refused = "mkdir -m 555 folder && ! touch folder/file";
                if probe(&[], is_refused).is_ok() {
                    None
                } else {
                    let binds_root = probe(WITHOUT_OVERRIDE, is_refused);
                    binds_root.map_err(|why| format!("permission bits are ignored: {why}"))?;
                    Some(WITHOUT_OVERRIDE)
                }
            }
        };
        match wrapper {
            None => test(),
            Some(wrapper) => {
                let mut again = Command::new(env::current_exe().unwrap());
                again
                    .args([name, "--exact", "--include-ignored", "--nocapture"])
                    .env(IS_INSIDE, "1");
                let said = succeeds(&mut through(wrapper, &again));
                assert!(said.contains(" 1 passed"), "{said}");
            }
        }
        Ok(())
    }
}

fn probe(wrapper: &[&str], script: &str) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).current_dir(&folder);
    let output =
        through(wrapper, &shell).output().map_err(|cause| format!("{wrapper:?}: {cause}"))?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!("{} ({})", String::from_utf8_lossy(&output.stderr).trim(), output.status))
}

pub struct Mount(PathBuf);

impl Mount {
    pub fn small_disk(folder: PathBuf, mebibytes: u32) -> Self {
        fs::create_dir_all(&folder).unwrap();
        let size = format!("size={mebibytes}m");
        succeeds(Command::new("mount").args(["-t", "tmpfs", "-o", &size, "none"]).arg(&folder));
        Self(folder)
    }

    pub fn read_only(folder: PathBuf) -> Self {
        succeeds(Command::new("mount").args(["--bind", "-o", "ro"]).args([&folder, &folder]));
        Self(folder)
    }

    pub fn fill_leaving(&self, kibibytes: u64) {
        let mut filler = fs::File::create(self.filler()).unwrap();
        let full = std::io::copy(&mut std::io::repeat(1), &mut filler).unwrap_err();
        assert_eq!(full.kind(), std::io::ErrorKind::StorageFull);
        filler.set_len(filler.metadata().unwrap().len() - kibibytes * 1024).unwrap();
    }

    pub fn make_room(&self) {
        fs::remove_file(self.filler()).unwrap();
    }

    fn filler(&self) -> PathBuf {
        self.0.join("filler")
    }
}

impl Drop for Mount {
    /// Or the project's folder could not be removed.
    fn drop(&mut self) {
        undo(Command::new("umount").arg(&self.0));
    }
}

/// Takes write permission from a folder and all in it, until dropped.
pub struct Unwritable(PathBuf);

impl Unwritable {
    pub fn new(folder: &Path) -> Self {
        fs::create_dir_all(folder).unwrap();
        succeeds(Command::new("chmod").args(["-R", "a-w"]).arg(folder));
        Self(folder.into())
    }
}

impl Drop for Unwritable {
    fn drop(&mut self) {
        undo(Command::new("chmod").args(["-R", "u+w"]).arg(&self.0));
    }
}

/// Tests go on after a guard is dropped, so a failure counts; but a second panic would abort.
fn undo(command: &mut Command) {
    if thread::panicking() {
        let _ = command.status();
    } else {
        succeeds(command);
    }
}
