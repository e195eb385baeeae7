//! Places in the user's source as data, for the panics that the back end adds.

use crate::{
    analysis::report::{is_in_source, nearest_frames},
    job::Job,
    llvm::{Frame, Location, Module, Value},
};
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

pub struct Sites<'a> {
    module: &'a Module,
    job: &'a Job,
    /// For each source file, the folder of its package.
    packages: HashMap<PathBuf, Option<PathBuf>>,
    made: HashMap<(PathBuf, u32, u32), Value>,
}

impl<'a> Sites<'a> {
    pub fn new(module: &'a Module, job: &'a Job) -> Self {
        Self { module, job, packages: HashMap::new(), made: HashMap::new() }
    }

    /// The innermost line of the user's own packages that an instruction comes from.
    pub fn in_own_code(&mut self, instruction: Value) -> Option<Value> {
        let mut frames = nearest_frames(instruction).into_iter().filter(is_in_source);
        let own = frames.find(|frame| self.is_own(frame))?;
        Some(self.at(own.file, own.line, own.column))
    }

    /// A file that cannot be found has been remapped, and may be anyone's.
    pub fn is_own(&mut self, frame: &Frame) -> bool {
        !frame.is_in_standard_library()
            && self
                .package_of(&frame.file)
                .is_none_or(|folder| self.job.own_packages.contains(&folder))
    }

    /// The first line of a kernel, whoever wrote it.
    pub fn start_of(&mut self, function: Value) -> Value {
        let frames =
            function.instructions().into_iter().filter_map(Value::location).map(Location::frames);
        let first =
            frames.filter_map(|frames| frames.into_iter().rfind(is_outside_libraries)).next();
        let (file, line, column) =
            first.map(|frame| (frame.file, frame.line, frame.column)).unwrap_or_default();
        self.at(file, line, column)
    }

    /// A [`Site`](warpkiln_abi::runtime::Site). The file's name must not depend on where the project lies.
    fn at(&mut self, file: PathBuf, line: u32, column: u32) -> Value {
        let above_package =
            self.package_of(&file).and_then(|folder| Some(folder.parent()?.to_owned()));
        let bases = [Some(&self.job.workspace), above_package.as_ref()];
        let name = bases
            .into_iter()
            .flatten()
            .find_map(|base| file.strip_prefix(base).ok())
            .unwrap_or(&file);
        let bytes =
            [&line.to_le_bytes(), &column.to_le_bytes(), name.as_os_str().as_encoded_bytes(), &[0]]
                .concat();
        *self.made.entry((file, line, column)).or_insert_with(|| self.module.add_data(&bytes))
    }

    fn package_of(&mut self, file: &Path) -> Option<PathBuf> {
        let find = || {
            file.ancestors().find(|folder| folder.join("Cargo.toml").is_file()).map(Path::to_owned)
        };
        self.packages.entry(file.into()).or_insert_with(find).clone()
    }
}

fn is_outside_libraries(frame: &Frame) -> bool {
    is_in_source(frame) && !frame.is_in_standard_library()
}
