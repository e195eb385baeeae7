//! What a program or a library tells the dynamic loader.

use object::{
    Endianness, ReadCache,
    elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH},
    read::elf::{ElfFile64, ProgramHeader},
};
use std::{
    env,
    ffi::OsStr,
    fs::File,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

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
        let file = ElfFile64::<Endianness, _>::parse(&data).ok()?;
        let (endian, text) = (file.endian(), |bytes| OsStr::from_bytes(bytes).to_owned());
        let table = file.elf_section_table().dynamic_table(endian, &data).ok()?;
        let values = |tag| {
            let entries = table.iter().filter(|entry| entry.tag == tag);
            entries.filter_map(|entry| table.string(entry).ok().map(text)).collect::<Vec<_>>()
        };
        let mut segments = file.elf_program_headers().iter();
        let interpreter = segments.find_map(|segment| segment.interpreter(endian, &data).ok()?);
        let interpreter = interpreter.map(text).map(PathBuf::from);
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
