//! Assignments, memory and control flow.

use super::{
    BUFFER_BYTES, Generator,
    expressions::U32,
    tree::{Node, Type},
};

impl Generator {
    /// Up to `most` statements, which may nest `depth` more blocks.
    pub(super) fn block(&mut self, most: usize, depth: u32) -> Node {
        Node::block(
            (0..self.random.usize(most.div_ceil(2)..=most))
                .map(|_| self.statement(depth))
                .collect(),
        )
    }

    fn statement(&mut self, depth: u32) -> Node {
        match self.random.u8(..20) {
            0..5 if depth > 0 => self.nested(depth - 1),
            5..9 => self.write_memory(),
            9 | 10 if self.helpers > 0 => self.call(),
            11 => self.jump(),
            _ => {
                let index = self.random.usize(..self.variables.len());
                let ty = self.variables[index];
                // Mixing with the old value keeps earlier statements alive.
                let operator = match ty {
                    _ if self.random.bool() => "=",
                    Type::Float(_) => "+=",
                    _ => "^=",
                };
                let depth = self.random.u32(1..4);
                Node::statement(format!("v{index} {operator} @;"), vec![self.expression(ty, depth)])
            }
        }
    }

    fn nested(&mut self, depth: u32) -> Node {
        let n = self.loops;
        let (form, head) = match self.random.u8(..7) {
            0 | 1 => {
                let parts = vec![
                    self.expression(Type::Bool, 2),
                    self.block(2, depth),
                    self.block(1, depth),
                ];
                return Node::branch("if @ {\n@} else {\n@}", parts);
            }
            2 => {
                let selector = self.expression(U32, 1);
                let parts =
                    [selector].into_iter().chain((0..3).map(|_| self.block(1, depth))).collect();
                return Node::branch(
                    "match @ % 8 {\n0 | 5 => {\n@}\n1..=3 => {\n@}\n7 => {\n@}\n_ => {}\n}",
                    parts,
                );
            }
            3 => (format!("'l{n}: for i{n} in 0..@ % 7 {{\n@}}"), U32),
            4 => (format!("'l{n}: for i{n} in (1..=@ % 9).rev().step_by(2) {{\n@}}"), U32),
            5 => (format!("'l{n}: for i{n} in 0..3u32 {{\nif @ {{ continue }}\n@}}"), Type::Bool),
            _ => (
                format!("let mut i{n} = 0u32;\n'l{n}: while i{n} < 6 && @ {{\ni{n} += 1;\n@}}"),
                Type::Bool,
            ),
        };
        let head = self.expression(head, 1);
        self.loops += 1;
        let body = self.block(3, depth);
        self.loops -= 1;
        Node::statement(form, vec![head, body])
    }

    fn jump(&mut self) -> Node {
        let jump = match self.loops {
            0 => "break 'body".into(),
            loops => {
                format!("{} 'l{}", self.pick(&["break", "continue"]), self.random.usize(..loops))
            }
        };
        Node::statement(format!("if @ {{ {jump} }}"), vec![self.expression(Type::Bool, 2)])
    }

    fn call(&mut self) -> Node {
        let arguments = "@, ".repeat(self.variables.len());
        let mut parts: Vec<_> =
            self.variables.clone().into_iter().map(|ty| self.expression(ty, 0)).collect();
        let callee = if self.helpers > 1 && self.random.u8(..8) == 0 {
            parts.insert(0, self.expression(Type::Bool, 1));
            "[h0, h1][@ as usize]".into()
        } else {
            format!("h{}", self.random.usize(..self.helpers))
        };
        Node::statement(format!("(v0, v1) = {callee}({arguments}m, b);"), parts)
    }

    fn write_memory(&mut self) -> Node {
        let (length, part) = (self.length, self.random.usize(1..14));
        let places = BUFFER_BYTES - part + 1;
        let (form, second) = match self.random.u8(..10) {
            0..3 => (format!("m[i % {length}] = v;"), self.element),
            3 => (format!("m.swap(i % {length}, v as usize % {length});"), U32),
            4 => (
                format!("if v {{ m.reverse() }} else {{ m[i % {length}..].fill(m0) }}"),
                Type::Bool,
            ),
            5 => (
                format!(
                    "b.copy_within(i % {places}..i % {places} + {part}, v as usize % {places});"
                ),
                U32,
            ),
            6 => (format!("b[i % {places}..][..v as usize % {part}].fill(v as u8);"), U32),
            7 => (
                format!(
                    "b[i % {places}..][..{part}].iter_mut().for_each(|byte| *byte = byte.wrapping_add(v));"
                ),
                Type::Unsigned(8),
            ),
            _ => {
                let ty = self.number_type();
                let (bytes, value) = (
                    ty.bits() as usize / 8,
                    if matches!(ty, Type::Float(_)) { format!("tame_{ty}(v)") } else { "v".into() },
                );
                let part = part.min(bytes);
                (
                    format!(
                        "b[i % {places}..][..{part}].copy_from_slice(&{value}.to_le_bytes()[..{part}]);"
                    ),
                    ty,
                )
            }
        };
        // The operands first, since they may read what the statement borrows.
        let form = format!("{{ let (i, v, m0) = (@ as usize, @, m[0]); {form} }}");
        Node::statement(form, vec![self.expression(U32, 1), self.expression(second, 2)])
    }
}
