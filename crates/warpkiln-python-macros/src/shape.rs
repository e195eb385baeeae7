//! A shape in terms of other arguments: `x`, `x[..-1]` or `[a[0], b[-1], 3, count]`.

use syn::{Error, Expr, Ident, Lit, Result, UnOp};

pub enum Part {
    /// Those of an array's axes from `start` up to `end`, counted as in Python.
    Axes {
        of: Ident,
        start: isize,
        end: Option<isize>,
    },
    Axis {
        of: Ident,
        index: isize,
    },
    /// All of an array's axes, or an integer's value.
    Whole(Ident),
    Fixed(usize),
}

pub fn parse(shape: &Expr) -> Result<Vec<Part>> {
    match shape {
        Expr::Array(list) => list.elems.iter().map(part).collect(),
        single => Ok(vec![part(single)?]),
    }
}

fn part(expression: &Expr) -> Result<Part> {
    let Expr::Index(indexed) = expression else {
        return name(expression)
            .map(Part::Whole)
            .or_else(|_| Ok(Part::Fixed(number(expression)?.unsigned_abs())));
    };
    let of = name(&indexed.expr)?;
    match &*indexed.index {
        Expr::Range(range) if matches!(range.limits, syn::RangeLimits::HalfOpen(_)) => {
            let [start, end] =
                [&range.start, &range.end].map(|bound| bound.as_deref().map(number).transpose());
            Ok(Part::Axes { of, start: start?.unwrap_or(0), end: end? })
        }
        index => Ok(Part::Axis { of, index: number(index)? }),
    }
}

pub fn name(expression: &Expr) -> Result<Ident> {
    match expression {
        Expr::Path(path) => path.path.require_ident().cloned(),
        other => Err(Error::new_spanned(other, "expected a name")),
    }
}

fn number(expression: &Expr) -> Result<isize> {
    match expression {
        Expr::Unary(negated) if matches!(negated.op, UnOp::Neg(_)) => Ok(-number(&negated.expr)?),
        Expr::Lit(syn::ExprLit { lit: Lit::Int(digits), .. }) => digits.base10_parse(),
        other => Err(Error::new_spanned(
            other,
            "a shape is like `x`, `x[..-1]` or `[a[0], b[-1], 3, count]`",
        )),
    }
}

impl Part {
    pub fn argument(&self) -> Option<&Ident> {
        match self {
            Self::Axes { of, .. } | Self::Axis { of, .. } | Self::Whole(of) => Some(of),
            Self::Fixed(_) => None,
        }
    }
}
