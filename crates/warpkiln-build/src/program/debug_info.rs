//! Reads the debug information in LLVM's textual IR. The host's compiler may be newer than any libLLVM that we can load.

use std::{collections::HashMap, path::PathBuf};
use warpkiln_abi::instance::ANCHOR;

pub struct Ir<'a> {
    lines: Vec<&'a str>,
    /// The line that defines each function and each constant.
    globals: HashMap<&'a str, usize>,
    /// The text of each metadata node, by its number.
    nodes: Vec<&'a str>,
    /// The function of each closure that is ever called, by the closure's type.
    closures: HashMap<usize, usize>,
}

/// Such as `!DIDerivedType(tag: DW_TAG_member, name: "k", baseType: !7, size: 32)`, or a list.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    ir: &'a Ir<'a>,
    pub number: usize,
}

impl<'a> Ir<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (globals, nodes, closures) = Default::default();
        let mut ir = Self { lines: text.lines().collect(), globals, nodes, closures };
        for (index, line) in ir.lines.iter().enumerate() {
            if line.starts_with('@') || line.starts_with("define ") {
                ir.globals.extend(globals_in(line).next().map(|name| (name, index)));
            } else if let Some((number, node)) =
                line.strip_prefix('!').and_then(|rest| rest.split_once(' '))
                && let Ok(number) = number.parse::<usize>()
            {
                ir.nodes.resize(ir.nodes.len().max(number + 1), "");
                ir.nodes[number] = node.trim_start_matches("= ").trim_start_matches("distinct ");
            }
        }
        let by_type = |function: Node| {
            let types = function.child("type")?.list("types");
            let own = |ty: &Node| {
                Some(ty.child("baseType").unwrap_or(*ty))
                    .filter(|ty| ty.is_closure() && ty.field("scope") == function.field("scope"))
                    .map(|ty| ty.number)
            };
            // The result comes first, unless there is none.
            let has_result =
                !ir.nodes[function.child("type")?.child("types")?.number].starts_with("!{null");
            Some((own(types.get(usize::from(has_result))?)?, function.number))
        };
        let closures = ir.functions("{closure#").filter_map(by_type).collect();
        Self { closures, ..ir }
    }

    fn functions<'b>(&'b self, start_of_name: &str) -> impl Iterator<Item = Node<'b>> + use<'b> {
        let (ir, start): (&'b Ir<'b>, _) = (self, format!("!DISubprogram(name: \"{start_of_name}"));
        (0..ir.nodes.len())
            .filter(move |&number| ir.nodes[number].starts_with(&start))
            .map(move |number| Node { ir, number })
    }

    /// Those that this crate instantiates.
    pub fn anchors(&self) -> Vec<Node<'_>> {
        let is_defined = |function: &Node| self.globals.contains_key(function.symbol());
        let mut anchors = Vec::from_iter(
            self.functions("anchor<")
                .filter(|function| function.path() == ANCHOR)
                .filter(is_defined),
        );
        anchors.sort_by_key(|anchor| anchor.symbol());
        anchors.dedup_by_key(|anchor| anchor.symbol());
        anchors
    }

    /// The strings that a function uses, itself or up to `depth` calls away.
    pub fn strings_of(&self, symbol: &str, depth: u32) -> Vec<String> {
        let Some(&start) = self.globals.get(symbol) else { return Vec::new() };
        if self.lines[start].starts_with('@') {
            let text =
                self.lines[start].split_once(" c\"").and_then(|(_, rest)| rest.split('"').next());
            return text.map(unescape).into_iter().collect();
        }
        let body = self.lines[start + 1..].iter().take_while(|&&line| line != "}");
        let used = body.flat_map(|line| globals_in(line)).filter(|_| depth > 0);
        used.flat_map(|name| self.strings_of(name, depth - 1)).collect()
    }
}

fn globals_in(line: &str) -> impl Iterator<Item = &str> {
    line.split('@').skip(1).filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split([' ', '(', ',', ')']).next(),
    })
}

/// LLVM writes each unusual byte as a backslash and two hexadecimal digits.
fn unescape(text: &str) -> String {
    let escaped = text.replace('%', "%25").replace("\\\\", "%5C").replace('\\', "%");
    percent_encoding::percent_decode_str(&escaped).decode_utf8_lossy().into()
}

impl<'a> Node<'a> {
    /// A string comes without its quotes.
    pub fn field(self, name: &str) -> Option<&'a str> {
        let mut rest = self.ir.nodes[self.number].split_once('(')?.1;
        loop {
            let (key, after) = rest.split_once(": ")?;
            let (value, after) = match after.strip_prefix('"') {
                Some(quoted) => quoted.split_once('"')?,
                None => after.split_at(after.find([',', ')'])?),
            };
            if key == name {
                return Some(value);
            }
            rest = after.strip_prefix(", ")?;
        }
    }

    /// LLVM leaves a zero out.
    pub fn number(self, name: &str) -> usize {
        self.field(name).and_then(|text| text.parse().ok()).unwrap_or(0)
    }

    /// Of a field that counts bits.
    pub fn bytes(self, name: &str) -> usize {
        self.number(name) / 8
    }

    pub fn child(self, name: &str) -> Option<Self> {
        self.named(self.field(name)?)
    }

    pub fn list(self, name: &str) -> Vec<Self> {
        let text = self.child(name).map_or("", |list| self.ir.nodes[list.number]);
        let members = text.trim_start_matches("!{").trim_end_matches('}').split(", ");
        members.filter_map(|member| self.named(member)).collect()
    }

    fn named(self, reference: &str) -> Option<Self> {
        Some(Self { number: reference.strip_prefix('!')?.parse().ok()?, ..self })
    }

    pub fn name(self) -> String {
        unescape(self.field("name").unwrap_or_default())
    }

    pub fn symbol(self) -> &'a str {
        self.field("linkageName").unwrap_or_default()
    }

    pub fn is(self, tag: &str) -> bool {
        self.field("tag").and_then(|own| own.strip_prefix("DW_TAG_")) == Some(tag)
    }

    /// Without generic arguments.
    pub fn path(self) -> String {
        let name = self.name();
        let name = name.split('<').next().unwrap_or_default();
        self.child("scope").map_or(name.into(), |scope| format!("{}::{name}", scope.path()))
    }

    pub fn is_closure(self) -> bool {
        self.field("name").is_some_and(|name| name.starts_with("{closure_env#"))
    }

    /// For the type of a closure, the file and the line where that starts.
    pub fn place_of_closure(self) -> Option<(PathBuf, usize)> {
        let function = Self { number: *self.ir.closures.get(&self.number)?, ..self };
        let file = function.child("file")?;
        let [folder, name] =
            ["directory", "filename"].map(|name| unescape(file.field(name).unwrap_or_default()));
        Some((PathBuf::from(folder).join(name), function.number("line")))
    }
}
