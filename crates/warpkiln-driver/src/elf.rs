//! What a program or a library tells the dynamic loader.

use object::{Object, ObjectSection, ReadCache};
use std::{
    env,
    ffi::{CStr, OsStr},
    fs::File,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

const DT_NEEDED: u64 = 1;
const DT_RPATH: u64 = 15;
const DT_RUNPATH: u64 = 29;

#[derive(Clone, Default)]
pub struct Dynamic {
    pub path: PathBuf,
    pub interpreter: Option<PathBuf>,
    pub needed: Vec<String>,
    /// Empty if there is a RUNPATH, which overrides it.
    pub rpath: Vec<PathBuf>,
    pub runpath: Option<Vec<PathBuf>>,
}

impl Dynamic {
    /// `None` unless the file is 64-bit ELF.
    pub fn read(path: &Path) -> Option<Self> {
        let data = ReadCache::new(path.is_file().then(|| File::open(path))?.ok()?);
        let file = object::File::parse(&data).ok().filter(Object::is_64)?;
        let section = |name| {
            file.section_by_name(name).and_then(|section| section.data().ok()).unwrap_or_default()
        };
        let text = |bytes: &[u8]| {
            Some(OsStr::from_bytes(CStr::from_bytes_until_nul(bytes).ok()?.to_bytes()).to_owned())
        };
        let strings = section(".dynstr");
        let values = |wanted| {
            let entries = section(".dynamic")
                .as_chunks::<8>()
                .0
                .as_chunks()
                .0
                .iter()
                .map(|pair: &[_; 2]| pair.map(u64::from_ne_bytes));
            entries
                .filter(|[tag, _]| *tag == wanted)
                .filter_map(|[_, offset]| text(strings.get(offset as usize..)?))
                .collect::<Vec<_>>()
        };
        let interpreter = text(section(".interp")).map(PathBuf::from);
        // For a program the kernel resolves links; a library's origin is where it was found.
        let located = if interpreter.is_some() { path.canonicalize().ok()? } else { path.into() };
        let origin = located.parent()?.to_string_lossy();
        let folders = |tag| {
            let list = values(tag).pop()?.to_string_lossy().into_owned();
            let expand = |folder: PathBuf| {
                folder
                    .to_string_lossy()
                    .replace("${ORIGIN}", &origin)
                    .replace("$ORIGIN", &origin)
                    .into()
            };
            Some(env::split_paths(&list).map(expand).collect::<Vec<PathBuf>>())
        };
        let runpath = folders(DT_RUNPATH);
        Some(Self {
            path: path.into(),
            needed: values(DT_NEEDED).iter().map(|name| name.to_string_lossy().into()).collect(),
            rpath: folders(DT_RPATH).filter(|_| runpath.is_none()).unwrap_or_default(),
            runpath,
            interpreter,
        })
    }
}
