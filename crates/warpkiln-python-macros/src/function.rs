//! What a function's signature and its `#[python]` say.

use crate::shape::{self, Part};
use quote::ToTokens;
use syn::{
    Attribute, Error, Expr, FnArg, GenericArgument, Ident, ItemFn, Lit, Meta, Pat, PathArguments,
    Result, Token, Type, ext::IdentExt, parse_quote, punctuated::Punctuated,
};

pub struct Function {
    pub name: Ident,
    pub doc: String,
    pub is_kernel: bool,
    /// The inputs, and then the outputs.
    pub parameters: Vec<Parameter>,
    /// Each generic parameter, with its types.
    pub generics: Vec<(Ident, Vec<Type>)>,
    pub backward: Option<Ident>,
    pub threads: Option<Ident>,
}

pub struct Parameter {
    pub name: Ident,
    /// Among those in Rust.
    pub position: usize,
    pub kind: Kind,
    /// Its own, or its elements'.
    pub ty: Type,
    pub shape: Option<Vec<Part>>,
    pub is_overwritten: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// With no `axes`, it is a reference to one value.
    Array {
        is_output: bool,
        axes: usize,
        form: Form,
    },
    Float,
    Integer,
    Bool,
}

/// How the host has to pass an array.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Buffer,
    View,
}

impl Parameter {
    pub fn is_array(&self) -> bool {
        matches!(self.kind, Kind::Array { .. })
    }

    pub fn is_output(&self) -> bool {
        matches!(self.kind, Kind::Array { is_output: true, .. })
    }

    pub fn has_type(&self, name: &Ident) -> bool {
        self.is_array() && matches!(&self.ty, Type::Path(path) if path.path.is_ident(name))
    }
}

impl Function {
    /// Removes the attribute. None if there is none.
    pub fn take_from(function: &mut ItemFn) -> Result<Option<Self>> {
        let Some(attribute) =
            function.attrs.extract_if(.., |attribute| attribute.path().is_ident("python")).next()
        else {
            return Ok(None);
        };
        let signature = &function.sig;
        if matches!(signature.safety, syn::Safety::Unsafe(_)) {
            return Err(Error::new_spanned(
                &signature.ident,
                "Python could not meet an `unsafe fn`'s conditions; call it from a safe host function",
            ));
        }
        let is_kernel = function.attrs.iter().any(|attribute| {
            attribute.path().segments.last().is_some_and(|last| last.ident == "kernel")
        });
        let first = signature.inputs.first().map(|first| first.to_token_stream().to_string());
        if !is_kernel && !first.is_some_and(|first| first.ends_with("Device")) {
            return Err(Error::new_spanned(
                &signature.ident,
                "a `#[python]` function is a `#[kernel]`, or takes a `&Device` first",
            ));
        }
        let inputs = signature.inputs.iter().skip(usize::from(!is_kernel));
        let mut parameters = inputs.enumerate().map(parameter).collect::<Result<Vec<_>>>()?;
        parameters.sort_by_key(Parameter::is_output);
        let generics = signature
            .generics
            .type_params()
            .map(|param| (param.ident.clone(), Vec::new()))
            .collect();
        let mut parsed = Self {
            name: signature.ident.clone(),
            doc: doc(&function.attrs),
            is_kernel,
            parameters,
            generics,
            backward: None,
            threads: None,
        };
        if !matches!(attribute.meta, Meta::Path(_)) {
            attribute
                .parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated)?
                .iter()
                .try_for_each(|argument| parsed.apply(argument))?;
        }
        parsed.complete()?;
        Ok(Some(parsed))
    }

    pub fn index_of(&self, name: &Ident) -> Result<usize> {
        let found = self.parameters.iter().position(|parameter| parameter.name == *name);
        found.ok_or_else(|| {
            Error::new_spanned(name, format!("`{}` has no parameter `{name}`", self.name))
        })
    }

    /// The input whose dtype chooses that generic parameter.
    pub fn chooser(&self, generic: &Ident) -> Option<usize> {
        self.parameters
            .iter()
            .position(|parameter| !parameter.is_output() && parameter.has_type(generic))
    }

    fn array(&mut self, name: &Expr) -> Result<&mut Parameter> {
        let index = self.index_of(&shape::name(name)?)?;
        Some(&mut self.parameters[index])
            .filter(|own| own.is_array())
            .ok_or_else(|| Error::new_spanned(name, "this is not an array"))
    }

    fn apply(&mut self, argument: &Expr) -> Result<()> {
        let unknown = || {
            Error::new_spanned(
                argument,
                "`#[python]` takes `T = [types]`, `shapes(…)`, `overwrites(…)`, `backward = name` and `threads = name`",
            )
        };
        match argument {
            Expr::Call(call) => call.args.iter().try_for_each(|each| {
                match (&*shape::name(&call.func)?.to_string(), each) {
                    ("shapes", Expr::Assign(rule)) => shape::parse(&rule.right).and_then(|shape| {
                        self.array(&rule.left).map(|own| own.shape = Some(shape))
                    }),
                    ("overwrites", name) => self.array(name).map(|own| own.is_overwritten = true),
                    _ => Err(unknown()),
                }
            }),
            Expr::Assign(setting) => {
                let name = shape::name(&setting.left)?;
                match (self.generics.iter_mut().find(|(own, _)| *own == name), &*setting.right) {
                    (Some((_, types)), Expr::Array(list)) => {
                        *types = list
                            .elems
                            .iter()
                            .map(|ty| syn::parse2(ty.to_token_stream()))
                            .collect::<Result<_>>()?
                    }
                    (None, value) if name == "backward" => {
                        self.backward = Some(shape::name(value)?)
                    }
                    (None, value) if name == "threads" && self.is_kernel => {
                        self.threads = Some(self.array(value)?.name.clone())
                    }
                    _ => return Err(unknown()),
                }
                Ok(())
            }
            _ => Err(unknown()),
        }
    }

    fn complete(&self) -> Result<()> {
        let refuse = |name: &Ident, message: String| Err(Error::new_spanned(name, message));
        for (name, types) in &self.generics {
            if types.is_empty() {
                return refuse(
                    name,
                    format!(
                        "Python needs a list of its types, as in `#[python({name} = [f32, f16, bf16])]`"
                    ),
                );
            } else if self.chooser(name).is_none() {
                return refuse(
                    name,
                    format!("no input is an array of `{name}`, so no dtype could choose it"),
                );
            }
        }
        for argument in self
            .parameters
            .iter()
            .flat_map(|parameter| parameter.shape.iter().flatten())
            .filter_map(Part::argument)
        {
            let named = &self.parameters[self.index_of(argument)?];
            if named.is_output() || !(named.is_array() || named.kind == Kind::Integer) {
                return refuse(
                    argument,
                    "a shape can depend only on input arrays and integers".into(),
                );
            }
        }
        match self.parameters.iter().any(Parameter::is_output) && self.parameters.iter().any(|own| own.is_array() && !own.is_output()) {
            true => Ok(()),
            false => refuse(&self.name, "a `#[python]` function needs an input array, which says where it runs, and an output".into()),
        }
    }

    /// The backward function's inputs are this one's arguments, and `grad_` with an output's name. Its outputs are `grad_`
    /// with an input's name.
    pub fn check_backward(&self, all: &[Self]) -> Result<()> {
        let Some(name) = &self.backward else { return Ok(()) };
        let backward = all.iter().find(|other| other.name == *name);
        let backward = backward.ok_or_else(|| {
            Error::new_spanned(name, "there is no such `#[python]` function in this module")
        })?;
        for parameter in &backward.parameters {
            let own = parameter.name.unraw().to_string();
            let is_gradient_of = |other: &Parameter| {
                other.is_array()
                    && own.strip_prefix("grad_").is_some_and(|rest| other.name.unraw() == rest)
            };
            let is_known = self.parameters.iter().any(|other| match parameter.is_output() {
                true => !other.is_output() && is_gradient_of(other),
                false => other.name.unraw() == own || other.is_output() && is_gradient_of(other),
            });
            if !is_known {
                let wanted = if parameter.is_output() {
                    "`grad_` and one of its inputs"
                } else {
                    "one of its arguments, or `grad_` and one of its outputs"
                };
                return Err(Error::new_spanned(
                    &parameter.name,
                    format!(
                        "in the backward pass of `{}`, this must be named as {wanted}",
                        self.name
                    ),
                ));
            }
        }
        Ok(())
    }
}

fn doc(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute
        .meta
        .require_name_value()
        .ok()
        .filter(|meta| meta.path.is_ident("doc"))?
        .value
    {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    };
    let lines = Vec::from_iter(attributes.iter().filter_map(line));
    Vec::from_iter(lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line))).join("\n")
}

fn parameter((position, input): (usize, &FnArg)) -> Result<Parameter> {
    let FnArg::Typed(typed) = input else {
        return Err(Error::new_spanned(input, "a `#[python]` function cannot take `self`"));
    };
    let Pat::Ident(named) = &*typed.pat else {
        return Err(Error::new_spanned(&typed.pat, "Python needs a name for this parameter"));
    };
    let (kind, ty) = classify(&typed.ty).ok_or_else(|| {
        Error::new_spanned(&typed.ty, "Python can pass numbers, `bool`s, and slices, views, inputs, outputs and atomics of numbers; write the type out, with no alias")
    })?;
    Ok(Parameter {
        name: named.ident.clone(),
        position,
        kind,
        ty,
        shape: None,
        is_overwritten: false,
    })
}

fn classify(ty: &Type) -> Option<(Kind, Type)> {
    let array = |is_output, axes, form| Kind::Array { is_output, axes, form };
    if let Type::Reference(reference) = ty {
        let (inner, axes) = if let Type::Slice(slice) = &*reference.elem {
            (&*slice.elem, 1)
        } else {
            (&*reference.elem, 0)
        };
        let (name, arguments) = last_segment(inner)?;
        return Some(match name.strip_prefix("Atomic") {
            _ if name == "Buffer" => {
                (array(reference.mutability.is_some(), 1, Form::Buffer), element(&arguments)?)
            }
            Some(number) => (
                array(true, axes, Form::View),
                element(&arguments).or_else(|| syn::parse_str(&number.to_lowercase()).ok())?,
            ),
            None => (array(reference.mutability.is_some(), axes, Form::View), inner.clone()),
        });
    }
    let (name, arguments) = last_segment(ty)?;
    let (is_output, axes) = match &*name {
        "f32" | "f64" => return Some((Kind::Float, ty.clone())),
        "bool" => return Some((Kind::Bool, parse_quote!(bool))),
        "u8" | "u16" | "u32" | "u64" | "usize" | "i8" | "i16" | "i32" | "i64" | "isize" => {
            return Some((Kind::Integer, ty.clone()));
        }
        "View" => (false, 1),
        "Input2d" => (false, 2),
        "Input3d" => (false, 3),
        "Shaped" | "ShapedMut" => {
            (name == "ShapedMut", arguments.last()?.to_token_stream().to_string().parse().ok()?)
        }
        "ViewMut" | "Output" | "OutputChunks" | "Scatter" | "BlockValues" | "WarpValues" => {
            (true, 1)
        }
        "Output2d" | "BlockRows" | "WarpRows" | "OutputTiles" => (true, 2),
        "Output3d" | "OutputTiles3d" => (true, 3),
        _ => return None,
    };
    Some((array(is_output, axes, Form::View), element(&arguments)?))
}

fn last_segment(ty: &Type) -> Option<(String, Vec<GenericArgument>)> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last()?;
    let arguments = if let PathArguments::AngleBracketed(list) = &last.arguments {
        list.args.iter().cloned().collect()
    } else {
        Vec::new()
    };
    Some((last.ident.to_string(), arguments))
}

fn element(arguments: &[GenericArgument]) -> Option<Type> {
    arguments.iter().find_map(|argument| {
        if let GenericArgument::Type(ty) = argument { Some(ty.clone()) } else { None }
    })
}
