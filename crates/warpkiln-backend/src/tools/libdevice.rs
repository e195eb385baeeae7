//! NVIDIA's maths library, matched by name and by signature.

use crate::{
    job::Error,
    llvm::{Attribute, Module, Place, Type, TypeKind, Value},
};
use std::{collections::HashMap, fs, path::Path};

const PREFIX: &str = "__nv_";

pub struct Libdevice {
    bitcode: Vec<u8>,
    signatures: HashMap<String, Type>,
}

impl Libdevice {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bitcode =
            fs::read(path).map_err(|cause| Error::bad_toolkit_file(path, cause.to_string()))?;
        let module = Module::read_lazily(&bitcode)
            .map_err(|reason| Error::bad_toolkit_file(path, reason))?;
        let signatures = module
            .definitions()
            .into_iter()
            .filter(|global| global.is_function())
            .filter_map(|function| {
                Some((function.name().strip_prefix(PREFIX)?.into(), function.value_type()))
            })
            .collect();
        Ok(Self { bitcode, signatures })
    }

    pub fn bitcode(&self) -> &[u8] {
        &self.bitcode
    }

    /// The signature of a symbol such as `__nv_sinf`.
    pub fn signature_of(&self, symbol: &str) -> Option<Type> {
        self.signatures.get(symbol.strip_prefix(PREFIX)?).copied()
    }

    /// Declares libdevice's version of the C function `name`, if it has one of type `ty`.
    pub fn declare(&self, module: &Module, name: &str, ty: Type) -> Option<Value> {
        if self.signatures.get(name) != Some(&ty) {
            return None;
        }
        let function = module.declare(&format!("{PREFIX}{name}"), ty);
        function.add_flags(&["nounwind", "willreturn", "nosync"]);
        if !ty.any(&|kind| matches!(kind, TypeKind::Pointer(_))) {
            function.add(Place::Function, Attribute::no_memory_access());
        }
        (function.value_type() == ty).then_some(function)
    }

    /// The C name of a symbol such as `__nv_sinf`.
    pub fn c_name(symbol: &str) -> Option<&str> {
        symbol.strip_prefix(PREFIX)
    }
}
