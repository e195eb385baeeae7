//! Finds, for each kernel instance that the host launches, the same instance in the GPU's build.
//!
//! A type's name tells functions and named types apart, but not one function's closures. Those have numbers in the debug
//! information, which a `cfg` can shift. So their lines count first.

use super::debug_info::{Ir, Node};
use std::collections::HashMap;
use warpkiln_backend::{Diagnostic, diagnostic::Level};

#[derive(Clone)]
pub struct Anchor<'a> {
    pub function: Node<'a>,
    /// The kernel's `type_name`.
    kernel: String,
    /// The number that each closure in that has in its function.
    numbers: Vec<usize>,
    /// Their lines, if all are known.
    lines: Option<Vec<usize>>,
}

pub struct Pair<'a> {
    pub host: Anchor<'a>,
    pub gpu: Anchor<'a>,
    /// For the PTX.
    pub name: String,
}

pub fn anchors<'a>(ir: &'a Ir<'a>) -> Vec<Anchor<'a>> {
    let read = |function: Node<'a>| {
        let kernel =
            ir.strings_of(function.symbol(), 3).into_iter().find(|text| text.contains("Kernel"))?;
        let name = function.name();
        let is_in_path = |letter: char| letter.is_alphanumeric() || "_:{}#".contains(letter);
        let paths = Vec::from_iter(
            name.split(|letter| !is_in_path(letter)).filter(|path| path.contains("{closure_env#")),
        );
        let number = |path: &&str| path.rsplit_once('#')?.1.split('}').next()?.parse().ok();
        let mut found = Vec::new();
        closures_in(function.list("templateParams").first()?.child("type")?, &mut found);
        let found_paths = Vec::from_iter(found.iter().map(|closure| closure.path()));
        let lines =
            found.iter().map(|closure| Some(closure.place_of_closure()?.1)).collect::<Option<_>>();
        let lines = lines
            .filter(|_| paths.iter().all(|path| found_paths.iter().any(|found| found == path)));
        Some(Anchor { function, kernel, numbers: paths.iter().filter_map(number).collect(), lines })
    };
    let mut anchors = Vec::from_iter(ir.anchors().into_iter().filter_map(read));
    // Symbols depend on where the project lies.
    anchors.sort_by_cached_key(|anchor| {
        (anchor.kernel.clone(), anchor.numbers.clone(), anchor.lines.clone())
    });
    anchors
}

/// Those among a type's generic arguments, and those that they have captured.
fn closures_in<'a>(ty: Node<'a>, found: &mut Vec<Node<'a>>) {
    if !ty.field("name").is_none_or(|name| name.contains("{closure_env#")) {
        return;
    }
    found.extend(ty.is_closure().then_some(ty));
    let has_members = ty.is_closure() || ty.name().starts_with('(');
    let parts =
        ty.list(if has_members { "elements" } else { "templateParams" }).into_iter().chain([ty]);
    parts
        .filter_map(|part| part.child("baseType").or(part.child("type")))
        .for_each(|inner| closures_in(inner, found));
}

/// An instance that only one side has is left out.
pub fn pair<'a>(
    host: &[Anchor<'a>],
    gpu: &[Anchor<'a>],
    is_one_compiler: bool,
) -> Result<Vec<Pair<'a>>, Vec<Diagnostic>> {
    let keyed = |side: &[Anchor<'a>]| {
        let mut groups = HashMap::<_, Vec<_>>::new();
        side.iter().for_each(|anchor| {
            groups.entry(anchor.key(is_one_compiler)).or_default().push(anchor.clone())
        });
        groups
    };
    let (on_host, on_gpu) = (keyed(host), keyed(gpu));
    let (mut pairs, mut errors, mut uses) = (Vec::new(), Vec::new(), HashMap::<_, u32>::new());
    for anchor in host {
        let [rivals, candidates] = [&on_host, &on_gpu].map(|groups| {
            let group = groups.get(&anchor.key(is_one_compiler)).into_iter().flatten();
            Vec::from_iter(group.filter(|other| anchor.may_be(other)))
        });
        // Closures on one line keep their order.
        let is_ordered = rivals.windows(2).all(|two| two[0].numbers != two[1].numbers);
        if candidates.is_empty() {
            continue;
        } else if rivals.len() != candidates.len() || !is_ordered {
            let message = format!(
                "the host's build and the GPU's have several instances of `{}` that cannot be told apart",
                anchor.kernel
            );
            let help = "put each closure on a line of its own, and give types of the same name different ones";
            errors.push(Diagnostic::new(Level::Error, message).with_help(help));
            continue;
        }
        let position =
            rivals.iter().position(|rival| rival.function.number == anchor.function.number);
        let stem = entry_name(&anchor.kernel);
        let count = uses.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1);
        let name = if *count == 1 { stem } else { format!("{stem}__{count}") };
        pairs.push(Pair {
            host: anchor.clone(),
            gpu: candidates[position.expect("it may be itself")].clone(),
            name,
        });
    }
    if errors.is_empty() { Ok(pairs) } else { Err(errors) }
}

impl<'a> Anchor<'a> {
    /// The types of the kernel's parameters.
    pub fn parameters(&self) -> Vec<Node<'a>> {
        let signature = self
            .function
            .list("templateParams")
            .last()
            .and_then(|param| param.child("type")?.child("baseType"));
        signature.map(|signature| signature.list("types")).unwrap_or_default()
    }

    fn may_be(&self, other: &Self) -> bool {
        match (&self.lines, &other.lines) {
            (Some(own), Some(others)) => own == others,
            _ => self.numbers == other.numbers,
        }
    }

    /// Releases of Rust differ in which lifetimes they show, and in where the standard library defines things.
    fn key(&self, is_one_compiler: bool) -> String {
        if is_one_compiler {
            return self.kernel.clone();
        }
        let shorten = |path: &str| match path.split("::").next() {
            Some("core" | "alloc" | "std") => path.rsplit(':').next().unwrap_or(path).to_owned(),
            _ => path.trim_matches(':').into(),
        };
        let words = self.kernel.split(|letter| "<>, ".contains(letter));
        let words = words.flat_map(|word| word.split_inclusive(['&', '(', '[']));
        words
            .filter(|word| !word.starts_with('\''))
            .map(shorten)
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// `map_f32_main_closure` for `warpkiln::MapKernel<f32, f32, &app::main::{{closure}}>`.
fn entry_name(kernel: &str) -> String {
    const LONGEST: usize = 80;
    let paths = kernel.split(|letter: char| !(letter.is_alphanumeric() || "_:{}".contains(letter)));
    let mut words = Vec::<String>::new();
    for path in paths.filter(|path| path.len() > 1) {
        let last =
            path.split("::").filter(|part| !part.starts_with('{')).last().unwrap_or_default();
        // Warpkiln's own adapters, and the operators that they use, would hide the user's names.
        let is_detail =
            ["warpkiln::", "core::ops::", "::"].iter().any(|start| path.starts_with(start));
        if ["", "impl", "as"].contains(&last) || is_detail && !words.is_empty() {
            continue;
        }
        let word = match last.strip_suffix("Kernel").filter(|_| words.is_empty()) {
            Some(camel) => camel
                .chars()
                .flat_map(|letter| {
                    letter.is_uppercase().then_some('_').into_iter().chain(letter.to_lowercase())
                })
                .skip(1)
                .collect(),
            None if path.ends_with("{{closure}}") => format!("{last}_closure"),
            None => last.into(),
        };
        words.extend((!words.contains(&word)).then_some(word));
    }
    words.join("_").chars().filter(char::is_ascii).take(LONGEST).collect()
}

#[test]
fn an_entry_is_named_after_its_kernel_and_its_types() {
    assert_eq!(entry_name("app::AddOneKernel"), "add_one");
    assert_eq!(
        entry_name("warpkiln::MapKernel<f32, f32, &app::main::{{closure}}>"),
        "map_f32_main_closure"
    );
    assert_eq!(entry_name("lib::SumKernel<app::Pair<'_>, 16>"), "sum_Pair_16");
    let adapted = "warpkiln::CollectKernel<u32, warpkiln::Map<<warpkiln::Buffer<u32> as warpkiln::Sort>::sort<app::main::{{closure}}>::{{closure}}>>";
    assert_eq!(entry_name(adapted), "collect_u32_main_closure");
}
