//! Matches the functions that Rust declares with those that the C++ defines, and the other way round.

use super::{Survey, signature::Signature};
use crate::{
    analysis::report::Report,
    job::{Diagnostic, Job, diagnostic::Level},
    llvm::{Attribute, Builder, Module, Place, Type, Value},
    nvptx::{foreign::Foreign, symbol},
    tools::libdevice::Libdevice,
};
use warpkiln_abi::symbols::{PREFIX, VISIBLE_SECTION};

/// The functions that nothing else supplies.
pub fn undefined(module: &Module) -> Vec<String> {
    let declarations = module.functions().into_iter().filter(|each| each.is_declaration());
    let mut names = Vec::from_iter(declarations.map(Value::name).filter(|name| {
        symbol::is_ptx_identifier(name)
            && !name.starts_with(PREFIX)
            && !symbol::DRIVER_FUNCTIONS.contains(&&**name)
            && Libdevice::c_name(name).is_none()
    }));
    names.sort();
    names
}

pub fn bind(module: &Module, job: &Job, survey: &Survey) -> Vec<Diagnostic> {
    let (mut report, inputs) = (Report::new(module), job.cpp_inputs());
    let mut found = Vec::new();
    for function in module.functions().into_iter().filter(|each| each.is_declaration()) {
        let name = function.name();
        let Some((theirs, need)) = survey.defined.get(&name) else { continue };
        // Two `extern` blocks may declare one name in two ways.
        let uses = function.calls().into_iter().map(|call| (call, call.call_type()));
        let uses =
            uses.chain(function.is_address_taken().then(|| (function, function.value_type())));
        for (site, ours) in uses.map(|(site, ty)| (site, Signature::of_rust(module, ty))) {
            if !ours.fits(theirs) {
                report.error(site, mismatch(&name, &ours, theirs, &inputs), SAME_TYPES);
            }
        }
        found.push((function, Foreign { is_indirect: theirs.has_struct(), ..*need }));
    }
    let mut errors = report.finish();
    for (function, need) in found {
        let function = with_bytes_for_bools(module, function);
        // It may hold a barrier.
        function.add_flags(&["convergent", "nounwind"]);
        need.mark(function);
    }

    for (name, theirs) in &survey.needed {
        let is_visible = |own: &Value| !own.is_declaration() && own.section() == VISIBLE_SECTION;
        let ours = module.function(name).filter(is_visible);
        errors.extend(match ours.map(|own| Signature::of_rust(module, own.value_type())) {
            Some(ours) if ours.fits(theirs) => None,
            Some(ours) => {
                Some(Diagnostic::new(Level::Error, mismatch(name, &ours, theirs, &inputs)).with_help(SAME_TYPES))
            }
            None => Some(
                Diagnostic::new(Level::Error, format!("the C++ in {inputs} calls `{name}`, and neither it nor the Rust defines that"))
                    .with_help("link the file that does; or write it in Rust, as an `extern \"C\"` function with `#[unsafe(no_mangle)]` and `#[externally_visible]`"),
            ),
        });
    }
    errors
}

const SAME_TYPES: &str = "give it the same types on both sides; a struct needs `#[repr(C)]`";

fn mismatch(name: &str, ours: &Signature, theirs: &Signature, inputs: &str) -> String {
    format!(
        "`{name}` has one signature in Rust and another in {inputs}\nRust: {ours}\nC++:  {theirs}"
    )
}

/// The type that nvcc gives the same function. With any other, a call is not inlined.
pub(super) fn as_in_cpp(ty: Type) -> Type {
    let widened = |ty: Type| if ty == Type::int(1) { Type::int(8) } else { ty };
    let (result, params) = ty.signature();
    Type::function(widened(result), &Vec::from_iter(params.into_iter().map(widened)))
}

/// Those that say how a narrow integer fills its register.
pub(super) fn extensions(function: Value) -> Vec<(Place, Attribute)> {
    let places = (0..function.params().len()).map(Place::Param).chain([Place::Result]);
    let own =
        |place| ["zeroext", "signext"].map(|name| Some((place, function.attribute(place, name)?)));
    places.flat_map(own).flatten().collect()
}

fn with_bytes_for_bools(module: &Module, old: Value) -> Value {
    if as_in_cpp(old.value_type()) == old.value_type() {
        return old;
    }
    let new = module.add_function("", as_in_cpp(old.value_type()));
    extensions(old).into_iter().for_each(|(place, attribute)| new.add(place, attribute));
    for call in old.calls() {
        let builder = Builder::before(call);
        let widen = |value: Value| {
            if value.ty() == Type::int(1) { builder.resize(value, 8) } else { value }
        };
        let arguments = Vec::from_iter(call.arguments().into_iter().map(widen));
        let result = builder.call_as(as_in_cpp(call.call_type()), new, &arguments);
        call.replace_with(if call.ty() == Type::int(1) {
            builder.is_nonzero(result)
        } else {
            result
        });
    }
    old.give_place_to(new);
    new
}
