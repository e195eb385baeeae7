//! Full debug information. rustc's nodes are written again with only the fields that both of libnvvm's compilers know.

use super::{Metadata, Positions, lines};
use crate::{
    llvm::{DebugNode, Fields, Opcode, Value},
    nvptx::{
        symbol,
        variables::{MARKER, Variables},
    },
};
use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
};

const KEPT_FIELDS: [(&str, &[&str]); 11] = [
    ("DIFile", &["filename", "directory"]),
    ("DIBasicType", &["name", "size", "encoding"]),
    ("DIDerivedType", &["tag", "name", "scope", "baseType", "size", "align", "offset"]),
    (
        "DICompositeType",
        &[
            "tag",
            "name",
            "scope",
            "file",
            "baseType",
            "size",
            "align",
            "elements",
            "templateParams",
        ],
    ),
    ("DISubroutineType", &["types"]),
    ("DISubrange", &["count"]),
    ("DIEnumerator", &["name", "value", "isUnsigned"]),
    ("DITemplateTypeParameter", &["name", "type"]),
    ("DINamespace", &["name", "scope"]),
    ("DILexicalBlock", &["file", "line", "column"]),
    ("DILexicalBlockFile", &["file", "discriminator"]),
];

/// The address class of a pointer that may lead to any kind of memory, as nvcc states it.
const GENERIC_ADDRESS: &str = "dwarfAddressSpace: 12";

pub struct Debug<'a> {
    metadata: &'a RefCell<Metadata>,
    variables: &'a Variables,
    unit: usize,
    /// Types and the like, and the scopes of inlined code.
    shared: HashMap<DebugNode, usize>,
    /// The function being printed: rustc's subprogram, and ours.
    source: Option<DebugNode>,
    current: usize,
    /// Its scopes. One subprogram can describe only one function.
    own: HashMap<DebugNode, usize>,
    declared: HashSet<(Value, usize)>,
}

/// A position, and the innermost function that it is in.
struct Position {
    id: usize,
    subprogram: DebugNode,
    is_inlined: bool,
}

impl<'a> Debug<'a> {
    pub fn new(metadata: &'a RefCell<Metadata>, variables: &'a Variables) -> Self {
        let unit = lines::compile_unit(
            &mut metadata.borrow_mut(),
            "language: DW_LANG_Rust, isOptimized: false, emissionKind: FullDebug",
        );
        let (shared, own, declared) = Default::default();
        Self { metadata, variables, unit, shared, source: None, current: 0, own, declared }
    }

    /// The call that `#[kernel]` has written is left out, and what is inlined from `core` counts as its caller's line.
    fn position(&mut self, instruction: Value) -> Option<Position> {
        let scopes = instruction.location()?.scopes().into_iter().rev();
        let frames = scopes
            .filter_map(|(scope, line, column)| Some((scope.subprogram()?, scope, line, column)));
        let (source, mut caller) = (self.source?, None::<Position>);
        for (subprogram, scope, line, column) in frames.skip_while(|frame| frame.0 != source) {
            let is_inlined = caller.is_some();
            if !(is_inlined && subprogram.frame().is_in_standard_library()) {
                let scope = self.scope(scope, is_inlined);
                let inlined_at =
                    caller.map(|caller| format!(", inlinedAt: !{}", caller.id)).unwrap_or_default();
                let id = self.node(format!(
                    "!DILocation(line: {line}, column: {column}, scope: !{scope}{inlined_at})"
                ));
                caller = Some(Position { id, subprogram, is_inlined });
            }
        }
        caller
    }

    fn scope(&mut self, scope: DebugNode, is_inlined: bool) -> usize {
        if let Some(&known) = if is_inlined { &self.shared } else { &self.own }.get(&scope) {
            return known;
        }
        let fields = scope.fields();
        let id = match fields.node("scope").filter(|_| fields.kind != "DISubprogram") {
            Some(outer) => {
                let (outer, rest) = (self.scope(outer, is_inlined), self.kept_fields(&fields));
                self.new_node(format!("distinct !{}(scope: !{outer}, {rest})", fields.kind))
            }
            None => self.subprogram(&fields, None, ""),
        };
        if is_inlined { &mut self.shared } else { &mut self.own }.insert(scope, id);
        id
    }

    fn subprogram(&mut self, fields: &Fields, prologue: Option<&str>, more: &str) -> usize {
        let (rest, line) = (
            self.copy(fields, &["name", "file", "line", "type"]),
            prologue.or(fields.get("line")).unwrap_or("0"),
        );
        // A method's scope is its type, which would then have to list it.
        let path = Vec::from_iter(fields.node("scope").into_iter().flat_map(DebugNode::scopes));
        let names = path.iter().rev().filter_map(|scope| scope.get("name"));
        let scope = names.fold("null".into(), |outer, name| {
            format!("!{}", self.node(format!("!DINamespace(name: {name}, scope: {outer})")))
        });
        self.new_node(format!(
            "distinct !DISubprogram({rest}, {more}scope: {scope}, scopeLine: {line}, isDefinition: true, isOptimized: false, unit: !{})",
            self.unit
        ))
    }

    /// Any node but a function's scope or variable.
    fn translate(&mut self, node: DebugNode) -> usize {
        if let Some(&known) = self.shared.get(&node) {
            return known;
        }
        // A type may lead back to itself.
        let (id, fields) = (self.metadata.borrow_mut().reserve(), node.fields());
        self.shared.insert(node, id);
        let text = if fields.kind.starts_with("DI") {
            format!("!{}({})", fields.kind, self.kept_fields(&fields))
        } else {
            let items = node.operands().into_iter().filter(|item| item.is_none_or(is_expressible));
            let items = items.flat_map(|item| match item.map(|item| (item, item.fields())) {
                Some((_, own)) if own.get("tag") == Some("DW_TAG_variant_part") => {
                    self.variants(&own)
                }
                Some((item, _)) => vec![format!("!{}", self.translate(item))],
                None => vec!["null".into()],
            });
            format!("!{{{}}}", super::list(items))
        };
        self.metadata.borrow_mut().define(id, text);
        id
    }

    fn kept_fields(&mut self, fields: &Fields) -> String {
        let kept = KEPT_FIELDS.iter().find(|(kind, _)| *kind == fields.kind);
        let text = self
            .copy(fields, kept.unwrap_or_else(|| panic!("rustc has written a {}", fields.kind)).1);
        match fields.get("tag") {
            Some("DW_TAG_pointer_type") => format!("{text}, {GENERIC_ADDRESS}"),
            _ => text,
        }
    }

    /// An enum's members as a struct's: its tag, and each variant that has fields. To choose one of DWARF's variants,
    /// cuda-gdb would read the tag from the host's memory.
    fn variants(&mut self, part: &Fields) -> Vec<String> {
        let elements = |fields: &Fields| {
            Vec::from_iter(
                fields.node("elements").into_iter().flat_map(DebugNode::operands).flatten(),
            )
        };
        let variants = Vec::from_iter(elements(part).into_iter().map(DebugNode::fields));
        let mut members = Vec::new();
        if let Some(tag) = part.node("discriminator").map(DebugNode::fields) {
            // The low half of a wider one tells the variants apart too.
            let size = tag.get("size").and_then(|bits| bits.parse().ok()).unwrap_or(8u32).min(64);
            let enumerators = super::list(variants.iter().filter_map(|variant| {
                let number: i128 = variant.get("extraData")?.rsplit(' ').next()?.parse().ok()?;
                let (name, value) = (variant.get("name")?, number as u64 & u64::MAX >> (64 - size));
                Some(format!(
                    "!{}",
                    self.node(format!(
                        "!DIEnumerator(name: {name}, value: {value}, isUnsigned: true)"
                    ))
                ))
            }));
            let number = self.node(format!(
                "!DIBasicType(name: \"u{size}\", size: {size}, encoding: DW_ATE_unsigned)"
            ));
            let ty = self.node(format!(
                "!DICompositeType(tag: DW_TAG_enumeration_type, baseType: !{number}, size: {size}, elements: !{{{enumerators}}})"
            ));
            let offset = tag.get("offset").unwrap_or("0");
            members.push(format!(
                "name: \"variant\", baseType: !{ty}, size: {size}, offset: {offset}"
            ));
        }
        for variant in &variants {
            if variant.node("baseType").is_some_and(|ty| !elements(&ty.fields()).is_empty()) {
                members.push(self.copy(variant, &["name", "baseType", "size", "align", "offset"]));
            }
        }
        let member =
            |rest| format!("!{}", self.node(format!("!DIDerivedType(tag: DW_TAG_member, {rest})")));
        members.into_iter().map(member).collect()
    }

    fn copy(&mut self, fields: &Fields, names: &[&str]) -> String {
        let kept = fields.list.iter().filter(|(name, _)| names.contains(&&**name));
        super::list(kept.map(|(name, value)| match fields.node(name) {
            Some(node) => format!("{name}: !{}", self.translate(node)),
            // The C API gives another node in place of this one, the type of a `fn()`.
            None if value.starts_with('<') => format!("{name}: !{{null}}"),
            None => format!("{name}: {value}"),
        }))
    }

    fn node(&mut self, text: String) -> usize {
        self.metadata.borrow_mut().node(text)
    }

    /// Even if another has the same text.
    fn new_node(&mut self, text: String) -> usize {
        let mut metadata = self.metadata.borrow_mut();
        let id = metadata.reserve();
        metadata.define(id, text);
        id
    }
}

fn is_one_line(function: Value, source: DebugNode) -> bool {
    let is_marker = |each: &Value| each.is(Opcode::Call) && each.callee().name() == MARKER;
    let code = function.instructions().into_iter().filter(|each| !is_marker(each));
    let scopes = code.filter_map(Value::location).flat_map(|place| place.scopes());
    let own = scopes.filter(|&(scope, line, _)| line != 0 && scope.subprogram() == Some(source));
    HashSet::<u32>::from_iter(own.map(|(_, line, _)| line)).len() == 1
}

/// LLVM 7 has no enumerator of over 64 bits.
fn is_expressible(node: DebugNode) -> bool {
    let fields = node.fields();
    let fits = |value: &str| value.parse::<u64>().is_ok() || value.parse::<i64>().is_ok();
    fields.kind != "DIEnumerator" || fields.get("value").is_some_and(fits)
}

impl Positions for Debug<'_> {
    fn enter(&mut self, function: Value, printed_name: &str) -> usize {
        self.source =
            function.subprogram().or(self.variables.kernels.get(&function.name()).copied());
        self.current = match self.source {
            Some(source) => {
                // ptxas joins entries of one line, so that a debugger would find no end to such a function's prologue,
                // and stop before its arguments are in place.
                self.subprogram(
                    &source.fields(),
                    is_one_line(function, source).then_some("1"),
                    &format!("linkageName: \"{printed_name}\", "),
                )
            }
            None => {
                let (name, mut metadata) = (symbol::readable(function), self.metadata.borrow_mut());
                lines::subprogram(
                    &mut metadata,
                    self.unit,
                    [&name, printed_name],
                    lines::NO_FILE.as_ref(),
                    0,
                )
            }
        };
        self.own = self.source.map(|source| (source, self.current)).into_iter().collect();
        self.declared.clear();
        self.current
    }

    fn of(&mut self, instruction: Value) -> Option<usize> {
        let unknown = format!("!DILocation(line: 0, scope: !{})", self.current);
        let position = self.position(instruction).map(|position| position.id);
        position.or_else(|| instruction.is(Opcode::Call).then(|| self.node(unknown)))
    }

    fn variable(&mut self, marker: Value) -> Option<usize> {
        let variable = &self.variables.all[marker.operand(1).as_u64()? as usize];
        let (fields, position) = (variable.node.fields(), self.position(marker)?);
        let scope =
            fields.node("scope").filter(|scope| scope.subprogram() == Some(position.subprogram))?;
        let (scope, mut ty) =
            (self.scope(scope, position.is_inlined), self.translate(fields.node("type")?));
        if variable.is_reference {
            ty = self.node(format!("!DIDerivedType(tag: DW_TAG_reference_type, baseType: !{ty}, size: 64, {GENERIC_ADDRESS})"));
        }
        let rest = self.copy(&fields, &["name", "arg", "file", "line"]);
        let id = self.node(format!("!DILocalVariable({rest}, scope: !{scope}, type: !{ty})"));
        self.declared.insert((marker.operand(0), id)).then_some(id)
    }
}
