//! One call from Python. It checks what the borrow checker and the types would have, before anything is launched.

use crate::array::{Array, DType, Element, Place};
use warpkiln::{Buffer, Device, Shaped, ShapedMut, ViewMut};

pub struct Function {
    /// The inputs, and then the outputs.
    pub parameters: &'static [Parameter],
    pub run: fn(&Call) -> Result<(), Fault>,
}

pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Input,
    Output,
    Float,
    Integer,
    Bool,
}

pub(crate) enum Value {
    Array(Array),
    Float(f64),
    Integer(i128),
}

/// Each is one of Python's exceptions.
pub enum Fault {
    Type(String),
    Value(String),
    Runtime(warpkiln::Error),
}

impl From<warpkiln::Error> for Fault {
    fn from(error: warpkiln::Error) -> Self {
        match error {
            warpkiln::Error::Misuse(message) => Self::Value(message),
            other => Self::Runtime(other),
        }
    }
}

pub struct Call<'a> {
    pub device: &'a Device,
    /// The arrays have no memory, so only the checks are to be made.
    pub is_trial: bool,
    pub(crate) parameters: &'static [Parameter],
    pub(crate) values: &'a [Value],
}

/// Returns where all the arrays are. An output must be writable, and lie apart from every other array.
pub(crate) fn check_together(parameters: &[Parameter], values: &[Value]) -> Result<Place, Fault> {
    let arrays = || {
        parameters.iter().zip(values).filter_map(|(parameter, value)| match value {
            Value::Array(array) => Some((parameter, array)),
            _ => None,
        })
    };
    let Some((leader, Array { place, .. })) = arrays().next() else { return Ok(Place::Cpu) };
    for (Parameter { name, kind }, array) in arrays() {
        if array.place != *place {
            return Err(Fault::Value(format!(
                "`{name}` is on {}, and `{}` is on {place}; move one of them",
                array.place, leader.name
            )));
        } else if *kind != Kind::Output {
            continue;
        } else if !array.is_writable {
            return Err(Fault::Value(format!(
                "`{name}` is an output, and the array is read-only; pass a copy, or leave it out"
            )));
        }
        let own = array.bytes();
        let overlaps =
            |theirs: std::ops::Range<u64>| own.start.max(theirs.start) < own.end.min(theirs.end);
        if let Some((other, _)) =
            arrays().find(|&(_, other)| !std::ptr::eq(other, array) && overlaps(other.bytes()))
        {
            return Err(Fault::Value(format!(
                "the output `{name}` overlaps `{}`; pass another array, or leave it out",
                other.name
            )));
        }
    }
    Ok(*place)
}

impl Call<'_> {
    pub fn array(&self, index: usize) -> &Array {
        match &self.values[index] {
            Value::Array(array) => array,
            _ => unreachable!("the macro knows each parameter's kind"),
        }
    }

    pub fn float(&self, index: usize) -> f64 {
        match self.values[index] {
            Value::Float(number) => number,
            _ => unreachable!("the macro knows each parameter's kind"),
        }
    }

    pub fn integer<T: TryFrom<i128>>(&self, index: usize) -> Result<T, Fault> {
        let Value::Integer(number) = self.values[index] else {
            unreachable!("the macro knows each parameter's kind")
        };
        T::try_from(number).map_err(|_| {
            self.bad(
                index,
                format!("is {number}, which does not fit in `{}`", std::any::type_name::<T>()),
            )
        })
    }

    fn bad(&self, index: usize, fault: String) -> Fault {
        Fault::Value(format!("`{}` {fault}", self.parameters[index].name))
    }

    pub fn wrong_dtype(&self, index: usize, allowed: &[DType]) -> Fault {
        let allowed = Vec::from_iter(allowed.iter().map(DType::to_string)).join(" or ");
        Fault::Type(format!(
            "`{}` has the dtype {}, and must have {allowed}",
            self.parameters[index].name,
            self.array(index).dtype
        ))
    }

    /// A part of its shape, as Python would slice that. The part of one axis must exist.
    pub fn axes(
        &self,
        index: usize,
        start: isize,
        end: Option<isize>,
        is_one: bool,
    ) -> Result<&[usize], Fault> {
        let shape = &self.array(index).shape;
        let place = |axis: isize| {
            if axis < 0 {
                shape.len().saturating_add_signed(axis)
            } else {
                shape.len().min(axis as usize)
            }
        };
        let part = shape.get(place(start)..end.map_or(shape.len(), place)).unwrap_or_default();
        if is_one && part.is_empty() {
            Err(self.bad(index, format!("has the shape {shape:?}, with too few axes")))
        } else {
            Ok(part)
        }
    }

    /// The shape must be those parts, one after another.
    pub fn expect_shape(&self, index: usize, parts: &[&[usize]]) -> Result<(), Fault> {
        let shape = &self.array(index).shape;
        match shape.iter().eq(parts.iter().copied().flatten()) {
            true => Ok(()),
            false => Err(self.bad(
                index,
                format!("has the shape {shape:?}, and must have {:?}", parts.concat()),
            )),
        }
    }

    /// With one `axis`, it may have any shape. It may have strides if it is an input with more.
    pub fn buffer<T: Element>(&self, index: usize, axes: usize) -> Result<Buffer<T>, Fault> {
        let array = self.array(index);
        let may_have_strides = axes > 1 && self.parameters[index].kind == Kind::Input;
        if array.dtype != T::DTYPE {
            return Err(self.wrong_dtype(index, &[T::DTYPE]));
        } else if array.shape.len() + 1 < axes {
            return Err(
                self.bad(index, format!("has the shape {:?}, and needs {axes} axes", array.shape))
            );
        }
        let length = array
            .span()
            .filter(|_| may_have_strides || array.strides.is_empty())
            .ok_or_else(|| self.strided(index))?;
        if length > 0 && !array.address.is_multiple_of(align_of::<T>() as u64) {
            return Err(self
                .bad(index, format!("is not aligned to {} bytes; pass a copy", align_of::<T>())));
        }
        // SAFETY: its framework keeps that many elements there during the call, and frees them only in this stream's
        // order. Any bits are a `T`, and an output lies apart from the other arrays.
        Ok(unsafe { self.device.foreign_buffer(array.address, length) }?)
    }

    fn strided(&self, index: usize) -> Fault {
        let Array { shape, strides, .. } = self.array(index);
        self.bad(index, format!("has the strides {strides:?} for the shape {shape:?}, which this function cannot take; pass a contiguous copy"))
    }

    /// For a parameter that refers to one value.
    pub fn expect_single<T: Element>(&self, index: usize, buffer: &Buffer<T>) -> Result<(), Fault> {
        if buffer.len() == 1 {
            Ok(())
        } else {
            Err(self.bad(index, format!("has {} elements, and must have one", buffer.len())))
        }
    }

    pub fn shaped<'b, T: Element, const N: usize>(
        &self,
        index: usize,
        buffer: &'b Buffer<T>,
    ) -> Result<Shaped<'b, T, N>, Fault> {
        let array = self.array(index);
        match array.strides.is_empty() {
            true => Ok(buffer.shaped(array.sides())),
            false => Ok(buffer
                .view(..)
                .strided(array.sides(), array.strides().ok_or_else(|| self.strided(index))?)),
        }
    }

    pub fn shaped_mut<'b, T: Element, const N: usize>(
        &self,
        index: usize,
        buffer: &'b mut Buffer<T>,
    ) -> ShapedMut<'b, T, N> {
        ViewMut::from(buffer).shaped(self.array(index).sides())
    }
}
