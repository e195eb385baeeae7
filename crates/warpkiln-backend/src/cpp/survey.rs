//! What the C++ inputs define and need. They are linked, without optimising, with a module that only names the
//! functions that Rust lacks, and the PTX is read.

use super::signature::Signature;
use crate::{
    job::{Error, Job, Options},
    nvptx::{Dialect, HEADER, VERSION_METADATA, foreign::Foreign, symbol::DRIVER_FUNCTIONS},
    tools::{nvjitlink, nvvm},
};
use std::collections::{BTreeMap, HashMap};
use warpkiln_ptx::{Function, Ptx, prototypes};

/// A function of floats, whose PTX shows whether the compiler tells them from integers.
const SENTINEL: &str = "__warpkiln_float";

pub struct Survey {
    pub(super) defined: HashMap<String, (Signature, Foreign)>,
    /// The functions that the C++ calls and does not define.
    pub(super) needed: BTreeMap<String, Signature>,
}

impl Survey {
    pub fn of(job: &Job, wanted: &[String]) -> Result<Self, Error> {
        let text = link_alone(job, wanted, false)?;
        let ptx = Ptx::parse(&text);
        let functions = HashMap::from_iter(ptx.functions.iter().map(|each| (each.name, each)));
        let is_typed = functions[SENTINEL].to_string().contains("ld.param.f32");

        let mut walk = Walk { functions: &functions, known: HashMap::new() };
        let describe = |name: &String| {
            let function = functions.get(&**name).filter(|function| !function.is_kernel)?;
            Some((
                name.clone(),
                (Signature::of_definition(function, is_typed), walk.need(function.name)),
            ))
        };
        let defined = wanted.iter().filter_map(describe).collect();

        let is_needed = |name: &str| {
            !DRIVER_FUNCTIONS.contains(&name)
                && ptx.functions.iter().any(|function| callees(function).any(|own| own == name))
        };
        let needed = prototypes(&text).filter(|(name, _)| is_needed(name));
        Ok(Self {
            defined,
            needed: needed
                .map(|(name, text)| (name.into(), Signature::of_prototype(text)))
                .collect(),
        })
    }
}

/// The PTX of the C++, with the functions that are `wanted`.
pub(super) fn link_alone(job: &Job, wanted: &[String], optimises: bool) -> Result<String, Error> {
    let job = Job {
        options: Options { line_info: false, variables: false, ..job.options.clone() },
        ..job.clone()
    };
    let probe = nvvm::compile_to_ltoir(&job, &probe(wanted, Dialect::of(job.options.arch)), None)?;
    nvjitlink::link(&job, &probe, optimises)
}

fn probe(wanted: &[String], dialect: Dialect) -> String {
    let declarations: String =
        wanted.iter().map(|name| format!("declare void @{name}()\n")).collect();
    let typed = wanted.iter().map(|name| ("void ()", &**name)).chain([("float (float)", SENTINEL)]);
    let pointers = typed.map(|(ty, name)| match dialect {
        Dialect::TypedPointers => format!("i8* bitcast ({ty}* @{name} to i8*)"),
        Dialect::OpaquePointers => format!("ptr @{name}"),
    });
    format!(
        "{HEADER}{declarations}define float @{SENTINEL}(float %x) {{\n  ret float %x\n}}\n{}{VERSION_METADATA}",
        dialect.keep_in_link(&Vec::from_iter(pointers))
    )
}

/// A register, for a call through a pointer.
fn callees<'a>(function: &'a Function) -> impl Iterator<Item = &'a str> {
    function.body.iter().filter_map(|each| Some(each.instruction()?.callee()?.0))
}

struct Walk<'a> {
    functions: &'a HashMap<&'a str, &'a Function<'a>>,
    known: HashMap<&'a str, Foreign>,
}

impl<'a> Walk<'a> {
    fn need(&mut self, name: &'a str) -> Foreign {
        let Some(function) = self.functions.get(name) else {
            // A call back into Rust, or through a pointer, may lead anywhere.
            return Foreign {
                may_recurse: !DRIVER_FUNCTIONS.contains(&name),
                ..Foreign::default()
            };
        };
        if let Some(&known) = self.known.get(name) {
            return known;
        }
        self.known.insert(name, Foreign { may_recurse: true, ..Foreign::default() });
        let mut need = Foreign::default();
        for inner in callees(function).map(|callee| self.need(callee)) {
            need.stack = need.stack.max(inner.stack);
            need.may_recurse |= inner.may_recurse;
        }
        need.stack += function.frame_size().unwrap_or(0);
        self.known.insert(name, need);
        need
    }
}
