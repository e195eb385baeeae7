use super::{Dialect, Printer, list};
use crate::llvm::{Space, Type, TypeKind, Value};

impl Printer {
    pub(super) fn ty(&self, ty: Type) -> String {
        match ty.kind() {
            TypeKind::Void => "void".into(),
            TypeKind::Half => "half".into(),
            TypeKind::Float => "float".into(),
            TypeKind::Double => "double".into(),
            TypeKind::Int(bits) => format!("i{bits}"),
            TypeKind::Pointer(space) => self.pointer_to("i8", space),
            TypeKind::Array(element, length) => format!("[{length} x {}]", self.ty(element)),
            TypeKind::Vector(element, length) => format!("<{length} x {}>", self.ty(element)),
            TypeKind::Struct { fields, packed } => {
                braces(packed, &list(fields.into_iter().map(|field| self.ty(field))))
            }
            TypeKind::Function { result, params, .. } => format!(
                "{} ({})",
                self.ty(result),
                list(params.into_iter().map(|param| self.ty(param)))
            ),
            TypeKind::Label | TypeKind::Other => unreachable!("`{ty}` did not pass validation"),
        }
    }

    pub(super) fn pointer_to(&self, pointee: &str, space: Space) -> String {
        let space = if space == Space::Generic {
            String::new()
        } else {
            format!(" addrspace({})", space as u32)
        };
        match self.dialect {
            Dialect::TypedPointers => format!("{pointee}{space}*"),
            Dialect::OpaquePointers => format!("ptr{space}"),
        }
    }

    /// The type of a function's parameter as declared: a `byval` one points to what it holds.
    pub(super) fn param_type(&self, function: Value, index: usize, param: Value) -> String {
        match function.by_value_type(index) {
            Some(held) => self.pointer_to(&self.ty(held), Space::Generic),
            None => self.ty(param.ty()),
        }
    }

    /// The type of `@name`, before any cast.
    pub(super) fn own_pointer_type(&self, global: Value) -> String {
        let pointee = if global.is_function() {
            let params = global
                .params()
                .into_iter()
                .enumerate()
                .map(|(index, param)| self.param_type(global, index, param));
            format!("{} ({})", self.ty(global.value_type().signature().0), list(params))
        } else {
            self.initializers.get(&global).map_or_else(
                || self.ty(global.value_type()),
                |initializer| self.initializer_type(initializer),
            )
        };
        self.pointer_to(&pointee, space_of(global))
    }

    /// The type that a `getelementptr` arrives at.
    pub(super) fn indexed_type(&self, gep: Value) -> String {
        let inner = gep.operands().into_iter().skip(2);
        self.ty(inner.fold(gep.element_type(), |ty, index| ty.member(index.as_u64().unwrap_or(0))))
    }
}

pub(super) fn space_of(pointer: Value) -> Space {
    pointer.ty().space().expect("a pointer")
}

pub(super) fn braces(packed: bool, fields: &str) -> String {
    if packed { format!("<{{ {fields} }}>") } else { format!("{{ {fields} }}") }
}
