//! Joins the archive's bitcode into one module.

use crate::{
    Error,
    llvm::{Linkage, Module},
};
use object::read::archive::ArchiveFile;

/// The members of rustc's archive.
#[derive(Default)]
pub struct Archive<'a> {
    crates: Vec<&'a [u8]>,
    alloc: Vec<&'a [u8]>,
    core: Vec<&'a [u8]>,
    builtins: Vec<&'a [u8]>,
}

impl<'a> Archive<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let damaged =
            |error: object::Error| Error::Link(format!("rustc's archive is damaged: {error}"));
        let mut archive = Self::default();
        for member in ArchiveFile::parse(bytes).map_err(damaged)?.members() {
            let member = member.map_err(damaged)?;
            let (name, data) =
                (String::from_utf8_lossy(member.name()), member.data(bytes).map_err(damaged)?);
            // A build script may bundle host objects. What is used from them shows up as undefined.
            if !data.starts_with(b"BC\xc0\xde") {
                continue;
            }
            // Cargo puts a hash after a crate's name, so only the device sysroot's are bare.
            match name.split('.').next() {
                Some("alloc") => archive.alloc.push(data),
                Some("core") => archive.core.push(data),
                Some("compiler_builtins") => archive.builtins.push(data),
                _ => archive.crates.push(data),
            }
        }
        Ok(archive)
    }

    /// Everything but compiler_builtins, whose maths must not get in ahead of libdevice's.
    pub fn link(&self) -> Result<Module, Error> {
        let first = self.crates.first().ok_or(Error::NoKernels)?;
        let mut module = Module::empty_like(&read(first)?);
        for bitcode in &self.crates {
            module.link(read(bitcode)?).map_err(Error::Link)?;
        }
        // In dependency order, so each is linked after everything that can call it.
        for bitcode in self.alloc.iter().chain(&self.core) {
            link_needed(&mut module, bitcode)?;
        }
        Ok(module)
    }

    /// Defines those of the module's declarations that compiler_builtins has.
    pub fn link_builtins(&self, module: &mut Module) -> Result<(), Error> {
        self.builtins.iter().try_for_each(|bitcode| link_needed(module, bitcode))
    }
}

fn read(bitcode: &[u8]) -> Result<Module, Error> {
    Module::read_lazily(bitcode).map_err(Error::Link)
}

/// The linker reads a `linkonce` body only if something refers to it.
fn link_needed(module: &mut Module, bitcode: &[u8]) -> Result<(), Error> {
    let library = read(bitcode)?;
    for global in library.definitions() {
        if !global.is_local() && global.linkage() != Linkage::Appending {
            global.set_linkage(Linkage::LinkOnce);
        }
    }
    module.link(library).map_err(Error::Link)
}
