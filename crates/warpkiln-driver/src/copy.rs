//! A copy of the driver's libraries alone, for a sandbox, in which links to the host's files would dangle.

use crate::{DriverFiles, files::is_drivers};
use std::{collections::BTreeMap, fs, io, path::Path};

impl DriverFiles {
    /// Replaces the driver's libraries in `folder` with these. Its other files stay.
    pub fn copy_into(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let (folder, mut names) = (folder.canonicalize()?, BTreeMap::<_, Vec<_>>::new());
        for (name, file) in &self.libraries {
            let real = file.canonicalize()?;
            if real.starts_with(&folder) || file.with_file_name("").canonicalize()? == folder {
                return Err(io::Error::other("the driver itself is there"));
            }
            names.entry(real).or_default().push(name);
        }
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if is_drivers(&entry.file_name()) {
                fs::remove_file(entry.path())?;
            }
        }
        for (real, names) in names {
            let copy = folder.join(names[0]);
            fs::copy(real, &copy)?;
            names[1..].iter().try_for_each(|name| fs::hard_link(&copy, folder.join(name)))?;
        }
        Ok(())
    }
}
