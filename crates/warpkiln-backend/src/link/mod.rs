//! Joins what the kernels can reach of the archive's bitcode into one module.

mod fingerprint;
mod substitutes;

pub use fingerprint::fingerprint;

use crate::{
    job::{Error, Job},
    llvm::{Linkage, Module, Type},
    nvptx::symbol,
};
use object::{ReadCache, ReadRef, read::archive::ArchiveFile};
use std::{
    collections::{HashMap, HashSet},
    fs::File,
};
use warpkiln_abi::symbols::{
    GENERIC_KERNEL, KERNEL, KERNEL_BODY, KERNEL_CALLER, PREFIX, VISIBLE_SECTION,
};
use warpkiln_toolkit::IoContext;

/// The device sysroot's crates, each before those that it uses. Cargo puts a hash after a crate's name, so only these
/// are bare in an archive.
const SYSROOT: [&str; 12] = [
    "test",
    "getopts",
    "std",
    "std_detect",
    "panic_abort",
    "unwind",
    "hashbrown",
    "rustc_demangle",
    "libc",
    "cfg_if",
    "alloc",
    "core",
];

/// A job's files, of which only the parts that are needed are ever read.
pub struct Inputs(Vec<ReadCache<File>>);

impl Inputs {
    pub fn open(job: &Job) -> Result<Self, Error> {
        let libraries = job.program.iter().flat_map(|program| program.libraries.clone());
        let open = |path| Ok(ReadCache::new(File::open(&path).cannot("read", path)?));
        [job.archive()].into_iter().chain(libraries).map(open).collect::<Result<_, _>>().map(Self)
    }
}

/// The members of rustc's archives.
#[derive(Default)]
pub struct Archive<'a> {
    /// rustc puts each crate before those that it uses.
    crates: Vec<Member<'a>>,
    sysroot: [Vec<Member<'a>>; SYSROOT.len()],
    builtins: Vec<Member<'a>>,
    /// Of a program.
    anchors: Option<HashSet<&'a str>>,
}

struct Member<'a> {
    file: &'a ReadCache<File>,
    range: (u64, u64),
    /// What it defines, by the archive's index. Reading the bitcode itself takes far longer.
    symbols: HashSet<&'a str>,
    /// Whether C++ may call its visible functions, though the index has none of them.
    has_callbacks: bool,
}

impl<'a> Archive<'a> {
    pub fn parse(job: &'a Job, Inputs(files): &'a Inputs) -> Result<Self, Error> {
        let (mut archive, mut files) = (Self::default(), files.iter());
        if let Some(program) = &job.program {
            let file = files.next().expect("the crate itself comes first");
            let anchors =
                HashSet::from_iter(program.instances.iter().map(|instance| &*instance.anchor));
            let range = (0, file.len().unwrap_or_default());
            archive.crates.push(Member {
                file,
                range,
                symbols: anchors.clone(),
                has_callbacks: job.cpp.is_some(),
            });
            archive.anchors = Some(anchors);
        }
        let outcome = files.try_for_each(|file| archive.add(file));
        outcome.map_err(|error| Error::Link(format!("rustc's archive is damaged: {error}")))?;
        Ok(archive)
    }

    fn add(&mut self, file: &'a ReadCache<File>) -> object::Result<()> {
        let archive = ArchiveFile::parse(file)?;
        let mut index = HashMap::<_, HashSet<_>>::new();
        for symbol in archive.symbols()?.into_iter().flatten() {
            let symbol = symbol?;
            index.entry(symbol.offset().0).or_default().extend(str::from_utf8(symbol.name()));
        }
        let by_start = |(offset, symbols)| {
            Ok((
                archive.member(object::read::archive::ArchiveOffset(offset))?.file_range().0,
                symbols,
            ))
        };
        let mut index: HashMap<_, _> =
            index.into_iter().map(by_start).collect::<object::Result<_>>()?;
        for entry in archive.members() {
            let entry = entry?;
            let range = entry.file_range();
            // A build script may bundle host objects. What is used from them shows up as undefined.
            if file.read_bytes_at(range.0, 4) != Ok(b"BC\xc0\xde") {
                continue;
            }
            let member = Member {
                file,
                range,
                symbols: index.remove(&range.0).unwrap_or_default(),
                has_callbacks: false,
            };
            let name = String::from_utf8_lossy(entry.name());
            let name = name.split('.').next().unwrap_or_default();
            match SYSROOT.iter().position(|&own| own == name) {
                Some(position) => self.sysroot[position].push(member),
                None if name == "compiler_builtins" => self.builtins.push(member),
                None => self.crates.push(member),
            }
        }
        Ok(())
    }

    /// Everything but compiler_builtins, whose maths must not get in ahead of libdevice's.
    pub fn link(&self) -> Result<Module, Error> {
        let mut module = self.link_keeping(&|name| self.is_reached_from_outside(name))?;
        // Only a crate that calls into an earlier one, by a symbol's name, leaves something missing.
        let mut missing = HashSet::new();
        loop {
            let before = missing.len();
            missing.extend(self.crates.iter().flat_map(|member| member.needed_by(&module)));
            if missing.len() == before {
                return Ok(module);
            }
            module = self.link_keeping(&|name| {
                missing.contains(name) || self.is_reached_from_outside(name)
            })?;
        }
    }

    /// By the host, the back end, or the sysroot, which calls the panic handler and the allocator.
    fn is_reached_from_outside(&self, name: &str) -> bool {
        match &self.anchors {
            Some(anchors) => {
                let of_kernels = [KERNEL, KERNEL_BODY, KERNEL_CALLER, GENERIC_KERNEL];
                anchors.contains(name)
                    || name.starts_with(PREFIX)
                        && !of_kernels.iter().any(|start| name.starts_with(start))
            }
            None => symbol::demangled(name).is_none_or(|path| path.starts_with("__rustc::")),
        }
    }

    fn link_keeping(&self, is_kept: &dyn Fn(&str) -> bool) -> Result<Module, Error> {
        let first = self.crates.first().ok_or(Error::NoKernels)?;
        let mut module = Module::empty_like(&first.read()?);
        for member in &self.crates {
            member.link_into(&mut module, is_kept)?;
        }
        // Before `std`, so that what they replace is never read, and after `core` and `alloc`, which call some.
        substitutes::apply(&module);
        for member in self.sysroot.iter().flatten() {
            member.link_into(&mut module, &|_| false)?;
        }
        substitutes::apply(&module);
        substitutes::finish(&module);
        Ok(module)
    }

    /// A module with these functions of compiler_builtins, for the same target as `user`.
    pub fn builtins(&self, user: &Module, wanted: &[(String, Type)]) -> Result<Module, Error> {
        let mut module = Module::empty_like(user);
        for (name, ty) in wanted {
            module.declare(name, *ty);
        }
        self.link_builtins(&mut module)?;
        for global in module.definitions() {
            let is_wanted = wanted.iter().any(|(name, _)| *name == global.name());
            global.set_linkage(if is_wanted { Linkage::External } else { Linkage::Internal });
        }
        Ok(module)
    }

    /// Defines those of the module's declarations that compiler_builtins has.
    pub fn link_builtins(&self, module: &mut Module) -> Result<(), Error> {
        self.builtins.iter().try_for_each(|member| member.link_into(module, &|_| false))
    }
}

impl Member<'_> {
    fn read(&self) -> Result<Module, Error> {
        let bitcode = self.file.read_bytes_at(self.range.0, self.range.1);
        Module::read_lazily(
            bitcode.map_err(|()| Error::Link("rustc's archive is cut short".into()))?,
        )
        .map_err(Error::Link)
    }

    fn needed_by(&self, module: &Module) -> Vec<String> {
        let globals = module.functions().into_iter().chain(module.variables());
        let used = globals.filter(|global| global.is_declaration());
        used.map(|global| global.name()).filter(|name| self.symbols.contains(&**name)).collect()
    }

    /// The linker reads a `linkonce` body only if something refers to it.
    fn link_into(&self, module: &mut Module, is_kept: &dyn Fn(&str) -> bool) -> Result<(), Error> {
        if !self.symbols.iter().any(|name| is_kept(name)) && self.needed_by(module).is_empty() {
            return Ok(());
        }
        let library = self.read()?;
        for global in library.definitions() {
            let name = global.name();
            if self.symbols.contains(&*name) && is_kept(&name)
                || self.has_callbacks && global.section() == VISIBLE_SECTION
            {
                // An anchor is local to its crate.
                if global.is_local() {
                    global.set_linkage(Linkage::External);
                }
            } else if global.linkage() == Linkage::Appending {
                // `#[used]` and constructors are meant for a host linker.
                global.delete();
            } else if !global.is_local() && !is_kept(&name) {
                global.set_linkage(Linkage::LinkOnce);
            }
        }
        module.link(library).map_err(Error::Link)
    }
}
