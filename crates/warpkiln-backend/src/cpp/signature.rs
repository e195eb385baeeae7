//! A function's type, as far as both languages can state it. LTOIR has no public format, and nvJitLink links two
//! different types without a word. So the C++ side's is read from PTX.

use crate::llvm::{Module, Type, TypeKind};
use std::fmt;
use warpkiln_ptx::Function;

#[derive(Clone, Copy, PartialEq)]
enum Slot {
    /// Or a pointer.
    Integer(u64),
    Float(u64),
    /// An integer of up to four bytes.
    Narrow,
    /// Any number or pointer that travels in so many bytes.
    Word(u64),
    Struct {
        size: u64,
        align: u64,
    },
}

pub struct Signature {
    params: Vec<Slot>,
    result: Option<Slot>,
}

impl Signature {
    pub fn of_rust(module: &Module, ty: Type) -> Self {
        let slot = |ty: Type| match ty.kind() {
            TypeKind::Float | TypeKind::Double => Slot::Float(module.size_of(ty)),
            TypeKind::Int(..=64) | TypeKind::Pointer(_) => Slot::Integer(module.size_of(ty)),
            // rustc passes a struct as integers of its alignment.
            TypeKind::Array(..) | TypeKind::Struct { .. } => {
                Slot::Struct { size: module.size_of(ty), align: module.size_of(ty.member(0)) }
            }
            _ => Slot::Struct { size: module.size_of(ty), align: module.size_of(ty) },
        };
        let (result, params) = ty.signature();
        Self {
            params: params.into_iter().map(slot).collect(),
            result: (result != Type::void()).then(|| slot(result)),
        }
    }

    /// From a prototype, which gives only sizes.
    pub fn of_prototype(text: &str) -> Self {
        Self::read(text, |_| None)
    }

    /// In PTX that is not optimised, each parameter is loaded as the type that it has. `is_typed` is false for a
    /// compiler that loads all as bits.
    pub fn of_definition(function: &Function, is_typed: bool) -> Self {
        let text = function.to_string();
        let accessed_as = |name: &str| {
            let mut accesses = function.body.iter().filter_map(|each| each.instruction());
            let access = accesses.find(|access| {
                let is_it = |operand: &&str| operand.split(['[', '+', ']']).nth(1) == Some(name);
                access.opcode.contains(".param.") && access.operands.iter().any(is_it)
            })?;
            let (kind, bits) = access.opcode.rsplit('.').next()?.split_at(1);
            let bytes = bits.parse::<u64>().ok().filter(|_| is_typed)? / 8;
            Some(match kind {
                "f" => Slot::Float(bytes),
                "b" if bytes == 4 => Slot::Narrow,
                _ => Slot::Integer(bytes),
            })
        };
        Self::read(text.split('{').next().unwrap_or_default(), accessed_as)
    }

    fn read(prototype: &str, refined: impl Fn(&str) -> Option<Slot>) -> Self {
        let mut signature = Self { params: Vec::new(), result: None };
        for declaration in prototype.split(".param ").skip(1) {
            let declaration = declaration.split([',', ')']).next().unwrap_or_default();
            let number = |text: &str| text.parse::<u64>().unwrap_or(0);
            let (name, slot) = match Vec::from_iter(declaration.trim().split([' ', '[', ']']))[..] {
                [".align", align, _, name, size, _] => {
                    (name, Slot::Struct { size: number(size), align: number(align) })
                }
                [ty, .., name] => (name, refined(name).unwrap_or(Slot::Word(number(&ty[2..]) / 8))),
                _ => continue,
            };
            match name {
                "func_retval0" => signature.result = Some(slot),
                _ => signature.params.push(slot),
            }
        }
        signature
    }

    /// `self` is Rust's.
    pub fn fits(&self, cpp: &Self) -> bool {
        let fits = |(&own, &other): (&Slot, &Slot)| match (own, other) {
            (Slot::Integer(bytes) | Slot::Float(bytes), Slot::Word(word)) => bytes.max(4) == word,
            (Slot::Integer(bytes), Slot::Narrow) => bytes <= 4,
            _ => own == other,
        };
        self.params.len() == cpp.params.len()
            && self.result.is_some() == cpp.result.is_some()
            && self.slots().zip(cpp.slots()).all(fits)
    }

    pub fn has_struct(&self) -> bool {
        self.slots().any(|slot| matches!(slot, Slot::Struct { .. }))
    }

    fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.params.iter().chain(&self.result)
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(8) => write!(f, "64-bit integer or pointer"),
            Self::Integer(bytes) => write!(f, "{}-bit integer", bytes * 8),
            Self::Float(bytes) => write!(f, "{}-bit float", bytes * 8),
            Self::Narrow => write!(f, "integer of up to 32 bits"),
            Self::Word(bytes) => write!(f, "value of up to {} bits", bytes * 8),
            Self::Struct { size, align } => write!(f, "struct of {size} bytes aligned to {align}"),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", Vec::from_iter(self.params.iter().map(Slot::to_string)).join(", "))?;
        self.result.iter().try_for_each(|result| write!(f, " -> {result}"))
    }
}
