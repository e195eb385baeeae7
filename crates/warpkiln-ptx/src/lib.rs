//! Reads libnvvm's PTX into functions and statements, and prints it back with only the changed statements changed.

use std::{borrow::Cow, fmt};

const ASSEMBLY_STARTS: &str = "// begin inline asm";
const ASSEMBLY_ENDS: &str = "// end inline asm";

#[derive(Clone)]
pub struct Ptx<'a> {
    /// Those with a body.
    pub functions: Vec<Function<'a>>,
    /// The names of those that it declares and leaves to others to define.
    pub externals: Vec<&'a str>,
    /// The major and minor number of its `.version` directive.
    pub version: Option<(u32, u32)>,
    after_last: &'a str,
}

#[derive(Clone)]
pub struct Function<'a> {
    pub name: &'a str,
    pub is_kernel: bool,
    /// All from the function before up to this one's opening brace. Directives may be appended.
    pub head: Cow<'a, str>,
    /// Both braces included.
    pub body: Vec<Statement<'a>>,
}

#[derive(Clone)]
pub struct Statement<'a> {
    pub kind: Kind,
    pub text: Cow<'a, str>,
    space_before: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Instruction,
    /// Such as `.reg .b32 %r<9>;`.
    Directive,
    /// The whole of one `asm!`, which stays as it was written.
    Assembly,
    /// A brace, a label or a comment.
    Other,
}

/// `@!%p1 max.s16 %rs3, %rs2, 0;`
pub struct Instruction<'a> {
    /// `@!%p1`, or empty.
    pub guard: &'a str,
    /// `max.s16`
    pub opcode: &'a str,
    /// A list in any kind of brackets is one.
    pub operands: Vec<&'a str>,
}

impl<'a> Ptx<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut ptx =
            Self { functions: Vec::new(), externals: Vec::new(), version: None, after_last: text };
        let (mut rest, mut declared) = (text, None);
        while let Some((line, after)) = rest.split_once('\n') {
            if let ("{", Some((name, is_kernel))) = (line, declared) {
                let head = ptx.after_last[..ptx.after_last.len() - rest.len()].into();
                ptx.functions.push(Function { name, is_kernel, head, body: read_body(&mut rest) });
                (ptx.after_last, declared) = (rest, None);
                continue;
            } else if let Some(version) = line.trim().strip_prefix(".version") {
                let (major, minor) = version.trim().split_once('.').unwrap_or_default();
                ptx.version = major.parse().ok().zip(minor.parse().ok());
            } else if let Some(found) = declaration(line) {
                ptx.externals.extend(line.starts_with(".extern").then_some(found.0));
                declared = Some(found);
            }
            rest = after;
        }
        ptx
    }
}

/// The name of each function that a module leaves to others to define, and its whole declaration.
pub fn prototypes(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices(".extern .func").filter_map(|(start, _)| {
        let prototype = text[start..].split_inclusive(';').next()?;
        Some((declaration(prototype.lines().next()?)?.0, prototype))
    })
}

/// A module without the lines that only its start may have, to be a part of another.
pub fn without_heading(text: &str) -> String {
    let is_heading = |line: &&str| {
        [".version", ".target", ".address_size"].iter().any(|start| line.starts_with(start))
    };
    text.split_inclusive('\n').filter(|line| !is_heading(line)).collect()
}

/// The name and whether it is a kernel's, for a line such as `.visible .func (.param .b32 result) name(`.
fn declaration(line: &str) -> Option<(&str, bool)> {
    let line = [".visible ", ".extern ", ".weak "]
        .iter()
        .fold(line, |line, linkage| line.trim_start_matches(linkage));
    let (keyword, rest) =
        line.split_once(' ').filter(|(keyword, _)| matches!(*keyword, ".entry" | ".func"))?;
    let after_result =
        if rest.trim_start().starts_with('(') { rest.split_once(')')?.1 } else { rest };
    Some((after_result.split(['(', ';']).next()?.trim(), keyword == ".entry"))
}

fn read_body<'a>(rest: &mut &'a str) -> Vec<Statement<'a>> {
    let (mut body, mut depth) = (Vec::new(), 0);
    while depth > 0 && !rest.trim_start().is_empty() || body.is_empty() {
        let (space_before, start) = rest.split_at(rest.len() - rest.trim_start().len());
        let through = |end: &str| start.find(end).map_or(start.len(), |at| at + end.len());
        let line = || start.find('\n').unwrap_or(start.len());
        let (kind, length) = match start.as_bytes() {
            _ if start.starts_with(ASSEMBLY_STARTS) => (Kind::Assembly, through(ASSEMBLY_ENDS)),
            [b'/', b'/', ..] => (Kind::Other, line()),
            [brace @ (b'{' | b'}'), ..] => {
                depth += if *brace == b'{' { 1 } else { -1 };
                (Kind::Other, 1)
            }
            [b'.', b'l', b'o', b'c', b' ' | b'\t', ..] => (Kind::Directive, line()),
            [b'.', ..] => (Kind::Directive, through(";")),
            _ => label_length(start)
                .map_or_else(|| (Kind::Instruction, through(";")), |length| (Kind::Other, length)),
        };
        let text;
        (text, *rest) = start.split_at(length);
        let text = if kind == Kind::Instruction && text.contains('\n') {
            without_lines(text)
        } else {
            text.into()
        };
        body.push(Statement { kind, text, space_before });
    }
    body
}

fn label_length(text: &str) -> Option<usize> {
    let after_name = text
        .trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || "_$".contains(letter));
    Some(text.len() - after_name.trim_start().strip_prefix(':')?.len())
}

/// A call spans lines. If it has no source line, libnvvm with its optimiser off puts a `.loc` before each, which
/// is not valid.
fn without_lines(instruction: &str) -> Cow<'_, str> {
    let is_kept = |line: &&str| line.split_whitespace().next() != Some(".loc");
    instruction.split('\n').filter(is_kept).collect::<Vec<_>>().join("\n").into()
}

impl<'a> Statement<'a> {
    pub fn new(kind: Kind, text: String) -> Self {
        Self { kind, text: text.into(), space_before: "\n\t" }
    }

    pub fn instruction(&self) -> Option<Instruction<'_>> {
        fn word(text: &str) -> (&str, &str) {
            text.split_once(char::is_whitespace)
                .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
        }
        let text = self.text.strip_suffix(';').filter(|_| self.kind == Kind::Instruction)?;
        let (guard, rest) = if text.starts_with('@') { word(text) } else { ("", text) };
        let ((opcode, rest), mut depth) = (word(rest), 0);
        let operands = rest.split(|letter| {
            depth += i32::from(matches!(letter, '(' | '[' | '{'))
                - i32::from(matches!(letter, ')' | ']' | '}'));
            letter == ',' && depth == 0
        });
        Some(Instruction {
            guard,
            opcode,
            operands: operands.map(str::trim).filter(|operand| !operand.is_empty()).collect(),
        })
    }
}

impl<'a> Instruction<'a> {
    /// For a call: the function or the register that it calls, and whether it has a result.
    pub fn callee(&self) -> Option<(&'a str, bool)> {
        let has_result = self
            .operands
            .first()
            .filter(|_| matches!(self.opcode, "call" | "call.uni"))?
            .starts_with('(');
        Some((self.operands.get(usize::from(has_result))?, has_result))
    }
}

impl fmt::Display for Ptx<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for function in &self.functions {
            f.write_str(&function.head)?;
            function.write_body(f)?;
        }
        f.write_str(self.after_last)
    }
}

/// From its signature to its closing brace, without the declarations that come before it.
impl fmt::Display for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.head.split_inclusive('\n').collect();
        let signature = lines.iter().rposition(|line| declaration(line).is_some()).unwrap_or(0);
        f.write_str(&lines[signature..].concat())?;
        self.write_body(f)
    }
}

impl Function<'_> {
    /// The bytes of its variables in local memory, if it has any.
    pub fn frame_size(&self) -> Option<u64> {
        self.body.iter().find_map(|statement| {
            let declared = statement.text.strip_prefix(".local")?.split_once("__local_depot")?.1;
            declared.split(['[', ']']).nth(1)?.parse().ok()
        })
    }

    fn write_body(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.body.iter().try_for_each(|each| write!(f, "{}{}", each.space_before, each.text))
    }
}

#[cfg(test)]
mod tests {
    use super::Ptx;

    const SAMPLE: &str = ".version 9.0\n.extern .func  (.param .b32 r) vprintf\n(\n)\n;\n.visible .entry k(\n)\n{\n\
        \t.reg .b32 %r<3>;\n\t.loc 1 2 3\n$L1:\n\t@!%p1 mov.b64 {%r1, %r2}, %rd1; // a; b\n\
        \t// begin inline asm\n\t}\n\t// end inline asm\n\t{ p : .callprototype ()_ ();\n\tcall.uni (r), \n\tf, \n\t(a, b);\n\t}\n\
        \tld.shared::cta.u32 %r1, [%r2+4];\n\n}\n// end\n";

    #[test]
    fn it_finds_every_instruction_and_prints_the_same_text() {
        let ptx = Ptx::parse(SAMPLE);
        assert_eq!(ptx.to_string(), SAMPLE);
        assert_eq!((ptx.version, &ptx.externals[..]), (Some((9, 0)), &["vprintf"][..]));
        assert_eq!(Ptx::parse("// .version 1.0\r\n.version 9.3\r\n").version, Some((9, 3)));
        let [kernel] = &ptx.functions[..] else { panic!("one function has a body") };
        assert_eq!((kernel.name, kernel.is_kernel), ("k", true));
        assert!(kernel.to_string().starts_with(".visible .entry k(\n)\n{"));
        let found: Vec<_> =
            kernel.body.iter().filter_map(|statement| statement.instruction()).collect();
        assert_eq!(
            Vec::from_iter(found.iter().map(|each| each.opcode)),
            ["mov.b64", "call.uni", "ld.shared::cta.u32"]
        );
        assert_eq!(
            (found[0].guard, &found[0].operands[..]),
            ("@!%p1", &["{%r1, %r2}", "%rd1"][..])
        );
        assert_eq!(found[1].callee(), Some(("f", true)));
    }

    #[test]
    fn no_line_marker_splits_a_call() {
        let split = ".func g()\n{\n.loc 1 0 0\ncall.uni \n.loc 1 0 0\nf, \n.loc 1 0 0\n();\n.loc 1 2 3\nret;\n}\n";
        let whole = ".func g()\n{\n.loc 1 0 0\ncall.uni \nf, \n();\n.loc 1 2 3\nret;\n}\n";
        assert_eq!(Ptx::parse(split).to_string(), whole);
    }
}
