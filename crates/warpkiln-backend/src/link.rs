//! Joins what the kernels can reach of the archive's bitcode into one module.

use crate::{
    job::Error,
    llvm::{Linkage, Module, Type},
    nvptx::symbol,
};
use object::read::archive::ArchiveFile;
use std::collections::{HashMap, HashSet};

/// The members of rustc's archive.
#[derive(Default)]
pub struct Archive<'a> {
    /// rustc puts each crate before those that it uses.
    crates: Vec<Member<'a>>,
    alloc: Vec<Member<'a>>,
    core: Vec<Member<'a>>,
    builtins: Vec<Member<'a>>,
}

struct Member<'a> {
    bitcode: &'a [u8],
    /// What it defines, by the archive's index. Reading the bitcode itself takes far longer.
    symbols: HashSet<&'a str>,
}

impl<'a> Archive<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::read(bytes)
            .map_err(|error| Error::Link(format!("rustc's archive is damaged: {error}")))
    }

    fn read(bytes: &'a [u8]) -> object::Result<Self> {
        let (file, mut archive) = (ArchiveFile::parse(bytes)?, Self::default());
        let mut index = HashMap::<_, HashSet<_>>::new();
        for symbol in file.symbols()?.into_iter().flatten() {
            let symbol = symbol?;
            let start = file.member(symbol.offset())?.file_range().0;
            index.entry(start).or_default().extend(str::from_utf8(symbol.name()));
        }
        for entry in file.members() {
            let entry = entry?;
            let symbols = index.remove(&entry.file_range().0).unwrap_or_default();
            let member = Member { bitcode: entry.data(bytes)?, symbols };
            // A build script may bundle host objects. What is used from them shows up as undefined.
            if !member.bitcode.starts_with(b"BC\xc0\xde") {
                continue;
            }
            // Cargo puts a hash after a crate's name, so only the device sysroot's are bare.
            match String::from_utf8_lossy(entry.name()).split('.').next() {
                Some("alloc") => archive.alloc.push(member),
                Some("core") => archive.core.push(member),
                Some("compiler_builtins") => archive.builtins.push(member),
                _ => archive.crates.push(member),
            }
        }
        Ok(archive)
    }

    /// Everything but compiler_builtins, whose maths must not get in ahead of libdevice's.
    pub fn link(&self) -> Result<Module, Error> {
        let module = self.link_keeping(is_reached_from_outside)?;
        // Only a crate that calls into an earlier one, by a mangled name, leaves something missing.
        match self.crates.iter().any(|member| member.is_needed_by(&module)) {
            true => self.link_keeping(|_| true),
            false => Ok(module),
        }
    }

    fn link_keeping(&self, is_kept: fn(&str) -> bool) -> Result<Module, Error> {
        let first = self.crates.first().ok_or(Error::NoKernels)?;
        let mut module = Module::empty_like(&first.read()?);
        for member in &self.crates {
            member.link_into(&mut module, is_kept)?;
        }
        for member in self.alloc.iter().chain(&self.core) {
            member.link_into(&mut module, |_| false)?;
        }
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
        self.builtins.iter().try_for_each(|member| member.link_into(module, |_| false))
    }
}

/// By the host, the back end, or the sysroot, which calls the panic handler and the allocator.
fn is_reached_from_outside(name: &str) -> bool {
    symbol::demangled(name).is_none_or(|path| path.starts_with("__rustc::"))
}

impl Member<'_> {
    fn read(&self) -> Result<Module, Error> {
        Module::read_lazily(self.bitcode).map_err(Error::Link)
    }

    fn is_needed_by(&self, module: &Module) -> bool {
        let mut globals = module.functions().into_iter().chain(module.variables());
        globals.any(|global| global.is_declaration() && self.symbols.contains(&*global.name()))
    }

    /// The linker reads a `linkonce` body only if something refers to it.
    fn link_into(&self, module: &mut Module, is_kept: fn(&str) -> bool) -> Result<(), Error> {
        if !self.symbols.iter().any(|name| is_kept(name)) && !self.is_needed_by(module) {
            return Ok(());
        }
        let library = self.read()?;
        for global in library.definitions() {
            if !global.is_local()
                && global.linkage() != Linkage::Appending
                && !is_kept(&global.name())
            {
                global.set_linkage(Linkage::LinkOnce);
            }
        }
        module.link(library).map_err(Error::Link)
    }
}
