use super::{Space, context, ffi::*, take_message};
use std::{ffi::c_void, fmt, ptr::NonNull};

/// An LLVM type. Equal types have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(NonNull<c_void>);

#[derive(Clone, PartialEq)]
pub enum TypeKind {
    Void,
    Label,
    Half,
    Float,
    Double,
    Int(u32),
    Pointer(Space),
    Array(Type, u64),
    Vector(Type, u32),
    Struct {
        fields: Vec<Type>,
        packed: bool,
    },
    Function {
        result: Type,
        params: Vec<Type>,
        variadic: bool,
    },
    /// `fp128` and others that a GPU does not have.
    Other,
}

impl Type {
    pub fn void() -> Self {
        LLVMVoidTypeInContext(context())
    }

    pub fn int(bits: u32) -> Self {
        LLVMIntTypeInContext(context(), bits)
    }

    pub fn f32() -> Self {
        LLVMFloatTypeInContext(context())
    }

    pub fn f64() -> Self {
        LLVMDoubleTypeInContext(context())
    }

    pub fn pointer(space: Space) -> Self {
        LLVMPointerTypeInContext(context(), space as u32)
    }

    pub fn array(self, length: u64) -> Self {
        LLVMArrayType2(self, length)
    }

    pub fn structure(fields: &[Type]) -> Self {
        // SAFETY: the pointer and count come from one slice.
        unsafe { LLVMStructTypeInContext(context(), fields.as_ptr(), fields.len() as u32, 0) }
    }

    pub fn function(result: Type, params: &[Type]) -> Self {
        // SAFETY: the pointer and count come from one slice.
        unsafe { LLVMFunctionType(result, params.as_ptr(), params.len() as u32, 0) }
    }

    pub fn kind(self) -> TypeKind {
        match LLVMGetTypeKind(self) {
            0 => TypeKind::Void,
            1 => TypeKind::Half,
            2 => TypeKind::Float,
            3 => TypeKind::Double,
            7 => TypeKind::Label,
            8 => TypeKind::Int(LLVMGetIntTypeWidth(self)),
            9 => {
                let mut params = vec![self; LLVMCountParamTypes(self) as usize];
                // SAFETY: `params` has room for every parameter.
                unsafe { LLVMGetParamTypes(self, params.as_mut_ptr()) };
                let variadic = LLVMIsFunctionVarArg(self) != 0;
                TypeKind::Function { result: LLVMGetReturnType(self), params, variadic }
            }
            10 => TypeKind::Struct {
                fields: (0..LLVMCountStructElementTypes(self))
                    .map(|field| LLVMStructGetTypeAtIndex(self, field))
                    .collect(),
                packed: LLVMIsPackedStruct(self) != 0,
            },
            11 => TypeKind::Array(LLVMGetElementType(self), LLVMGetArrayLength2(self)),
            12 => TypeKind::Pointer(Space::from_raw(LLVMGetPointerAddressSpace(self))),
            13 => TypeKind::Vector(LLVMGetElementType(self), LLVMGetVectorSize(self)),
            _ => TypeKind::Other,
        }
    }

    /// The width of a number, a pointer or a vector of them.
    pub fn bits(self) -> u32 {
        match self.kind() {
            TypeKind::Int(bits) => bits,
            TypeKind::Half => 16,
            TypeKind::Float => 32,
            TypeKind::Double | TypeKind::Pointer(_) => 64,
            TypeKind::Vector(element, length) => element.bits() * length,
            _ => panic!("`{self}` has no width"),
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind(), TypeKind::Half | TypeKind::Float | TypeKind::Double)
    }

    /// An integer that a GPU has arithmetic for, and that could be an index.
    pub fn is_word(self) -> bool {
        matches!(self.kind(), TypeKind::Int(8 | 16 | 32 | 64))
    }

    pub fn is_vector(self) -> bool {
        matches!(self.kind(), TypeKind::Vector(..))
    }

    /// The address space, if this is a pointer.
    pub fn space(self) -> Option<Space> {
        match self.kind() {
            TypeKind::Pointer(space) => Some(space),
            _ => None,
        }
    }

    /// The type of each field or element; none for a scalar.
    pub fn members(self) -> Vec<Type> {
        match self.kind() {
            TypeKind::Struct { fields, .. } => fields,
            TypeKind::Array(element, length) => vec![element; length as usize],
            TypeKind::Vector(element, length) => vec![element; length as usize],
            _ => Vec::new(),
        }
    }

    /// The type of one field or element.
    pub fn member(self, index: u64) -> Type {
        match self.kind() {
            TypeKind::Struct { fields, .. } => fields[index as usize],
            TypeKind::Array(element, _) | TypeKind::Vector(element, _) => element,
            _ => panic!("`{self}` has no members"),
        }
    }

    /// A function type's result and parameters.
    pub fn signature(self) -> (Type, Vec<Type>) {
        match self.kind() {
            TypeKind::Function { result, params, .. } => (result, params),
            _ => panic!("`{self}` is not a function type"),
        }
    }

    /// Whether `test` holds for this type or any type inside it.
    pub fn any(self, test: &impl Fn(&TypeKind) -> bool) -> bool {
        let kind = self.kind();
        test(&kind)
            || match kind {
                TypeKind::Array(element, _) | TypeKind::Vector(element, _) => element.any(test),
                TypeKind::Struct { fields, .. } => fields.iter().any(|field| field.any(test)),
                TypeKind::Function { result, params, .. } => {
                    result.any(test) || params.iter().any(|param| param.any(test))
                }
                _ => false,
            }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the text is a fresh LLVM message.
        f.write_str(&unsafe { take_message(LLVMPrintTypeToString(*self)) })
    }
}
