//! A program's syntax: text with holes, and what can stand in each.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Unsigned(u32),
    Signed(u32),
    Float(u32),
    Bool,
}

impl Type {
    pub fn any(random: &mut fastrand::Rng) -> Self {
        let bits = 8 << random.u32(..5);
        match random.u8(..12) {
            0..5 => Self::Unsigned(bits),
            5..8 => Self::Signed(bits),
            8..11 => Self::Float(32 << random.u32(..2)),
            _ => Self::Bool,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Unsigned(bits) | Self::Signed(bits) | Self::Float(bits) => bits,
            Self::Bool => 1,
        }
    }

    /// An expression that takes a value of this type from the input.
    pub fn made_from(self, word: usize, rotation: usize) -> String {
        let low = format!("x[{word}].rotate_right({rotation})");
        match self {
            Self::Bool => format!("{low} & 1 == 1"),
            Self::Float(_) => format!("quiet_{self}({self}::from_bits({low} as _))"),
            _ if self.bits() == 128 => {
                format!("(x[{}] as {self}) << 64 | {low} as {self}", (word + 1) % 4)
            }
            _ => format!("{low} as {self}"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(bits) => write!(f, "u{bits}"),
            Self::Signed(bits) => write!(f, "i{bits}"),
            Self::Float(bits) => write!(f, "f{bits}"),
            Self::Bool => f.write_str("bool"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Expression(Type),
    Statement,
    /// A statement that defines no name for its blocks, so that one of them can take its place.
    Branch,
    Block,
}

#[derive(Clone)]
pub struct Node {
    kind: Kind,
    /// With an `@` for each part.
    form: String,
    parts: Vec<Node>,
}

impl Node {
    pub fn expression(ty: Type, form: impl Into<String>, parts: Vec<Self>) -> Self {
        Self { kind: Kind::Expression(ty), form: form.into(), parts }
    }

    pub fn statement(form: impl Into<String>, parts: Vec<Self>) -> Self {
        Self { kind: Kind::Statement, form: form.into(), parts }
    }

    pub fn branch(form: impl Into<String>, parts: Vec<Self>) -> Self {
        Self { kind: Kind::Branch, form: form.into(), parts }
    }

    pub fn block(parts: Vec<Self>) -> Self {
        Self { kind: Kind::Block, form: "@\n".repeat(parts.len()), parts }
    }

    pub fn size(&self) -> usize {
        1 + self.parts.iter().map(Self::size).sum::<usize>()
    }

    /// Each is smaller than this node, and still compiles in its place.
    pub fn simplifications(&self) -> Vec<Self> {
        let parts_like = |kind| self.parts.iter().filter(move |part| part.kind == kind).cloned();
        let mut simpler: Vec<_> = match self.kind {
            Kind::Expression(ty) if !self.parts.is_empty() => {
                let constant = if ty == Type::Bool { "true".into() } else { format!("1{ty}") };
                parts_like(self.kind).chain([Self::expression(ty, constant, Vec::new())]).collect()
            }
            Kind::Branch => parts_like(Kind::Block).collect(),
            Kind::Block => {
                let without = |index: usize| {
                    Self::block([&self.parts[..index], &self.parts[index + 1..]].concat())
                };
                (0..self.parts.len()).map(without).collect()
            }
            Kind::Expression(_) | Kind::Statement => Vec::new(),
        };
        for (index, part) in self.parts.iter().enumerate() {
            for replacement in part.simplifications() {
                let mut whole = self.clone();
                whole.parts[index] = replacement;
                simpler.push(whole);
            }
        }
        simpler
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        assert_eq!(self.form.matches('@').count(), self.parts.len(), "in `{}`", self.form);
        let mut parts = self.parts.iter();
        self.form.split('@').try_for_each(|text| {
            f.write_str(text)?;
            parts.next().map_or(Ok(()), |part| part.fmt(f))
        })
    }
}
