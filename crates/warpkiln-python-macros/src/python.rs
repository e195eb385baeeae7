//! Writes the package's Python: a typed function for each of Rust's, and what hands arrays to the frameworks.

use crate::{
    function::{Function, Kind, Parameter},
    shape::Part,
};
use quote::ToTokens;
use std::{env, fmt::Write, fs, path::PathBuf};
use syn::{Ident, ext::IdentExt};

const RUNTIME: [(&str, &str); 4] = [
    ("_dispatch.py", include_str!("../python/_dispatch.py")),
    ("_function.py", include_str!("../python/_function.py")),
    ("_jax.py", include_str!("../python/_jax.py")),
    ("_torch.py", include_str!("../python/_torch.py")),
];

/// Those that Rust allows as names.
const KEYWORDS: [&str; 35] = [
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
    "def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import",
    "in", "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while",
    "with", "yield",
];

pub fn name(name: &Ident) -> String {
    let name = name.unraw().to_string();
    if KEYWORDS.contains(&&*name) { name + "_" } else { name }
}

/// Returns the files. Without the package's folder, as in a doctest, there are none.
pub fn write(functions: &[Function]) -> Result<Vec<PathBuf>, String> {
    let [root, package] = ["CARGO_MANIFEST_DIR", "CARGO_CRATE_NAME"]
        .map(|name| env::var_os(name).unwrap_or_default());
    let package = PathBuf::from(root).join("python").join(package);
    if !package.is_dir() {
        return Ok(Vec::new());
    }
    let (folder, own) = (package.join("_generated"), source(functions));
    let write = |(file, text): (&str, &str)| {
        let file = folder.join(file);
        // A new time would have cargo compile the crate again.
        if !fs::read(&file).is_ok_and(|old| old == text.as_bytes()) {
            fs::create_dir_all(&folder)
                .and_then(|()| fs::write(&file, text))
                .map_err(|error| format!("cannot write {}: {error}", file.display()))?;
        }
        Ok(file)
    };
    RUNTIME.into_iter().chain([("__init__.py", &*own)]).map(write).collect()
}

fn source(functions: &[Function]) -> String {
    let names = Vec::from_iter(functions.iter().map(|function| name(&function.name)));
    let mut text = format!(
        "# warpkiln-python writes this folder from the Rust, at each build.\n\n\
         import typing as _typing\n\n\
         from . import _dispatch\nfrom ._function import Function as _Function\nfrom ._function import Output as _Output\n\n\
         __all__ = {names:?}\n\n_Array = _typing.TypeVar(\"_Array\")\n_functions: list[_Function] = []\n"
    );
    for (index, function) in functions.iter().enumerate() {
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            function.parameters.iter().partition(|parameter| parameter.is_output());
        let list = |parameters: &[&Parameter], each: &dyn Fn(&Parameter) -> String| -> String {
            parameters.iter().map(|parameter| each(parameter) + ", ").collect()
        };
        let plain = |parameter: &Parameter| name(&parameter.name);
        let kind = |parameter: &Parameter| match parameter.kind {
            Kind::Array { .. } => "Tensor",
            Kind::Float => "float",
            Kind::Integer => "int",
            Kind::Bool => "bool",
        };
        let described = list(&inputs, &|input| format!("({:?}, {:?})", plain(input), kind(input)));
        let allocated = list(&outputs, &|output| {
            let chooser = function
                .generics
                .iter()
                .find(|(own, _)| output.has_type(own))
                .and_then(|(own, _)| function.chooser(own));
            let dtype =
                chooser.map_or_else(|| format!("{:?}", dtype(output)), |index| index.to_string());
            let shape = output.shape.as_ref().map_or_else(
                || {
                    format!(
                        "{}.shape",
                        plain(inputs.iter().find(|own| own.is_array()).expect("it has one"))
                    )
                },
                |parts| {
                    format!(
                        "({})",
                        parts.iter().map(|own| part(function, own) + ", ").collect::<String>()
                    )
                },
            );
            let zeroed = if output.is_overwritten { "False" } else { "True" };
            format!(
                "_Output({:?}, {dtype}, {zeroed}, lambda {}: {shape})",
                plain(output),
                list(&inputs, &plain)
            )
        });
        let backward = function
            .backward
            .as_ref()
            .map_or("None".into(), |backward| format!("{:?}", name(backward)));
        let typed = list(&inputs, &|input| {
            format!("{}: {}", plain(input), kind(input).replace("Tensor", "_Array"))
        });
        let optional = list(&outputs, &|output| format!("{}: _Array | None = None", plain(output)));
        let result = if outputs.len() == 1 {
            "_Array".into()
        } else {
            format!("tuple[{}]", list(&outputs, &|_| "_Array".into()))
        };
        let doc = function
            .doc
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\0', "\\0")
            .replace('\n', "\n    ");
        _ = write!(
            text,
            "\n_functions.append(_Function(__name__, {own:?}, {index}, ({described}), ({allocated}), {backward}))\n\n\n\
             def {own}({typed}*, {optional}) -> {result}:\n    \"\"\"{doc}\"\"\"\n    \
             return _dispatch.run(_functions[{index}], ({}), ({}))  # type: ignore[no-any-return]\n\n",
            list(&inputs, &plain),
            list(&outputs, &plain),
            own = names[index],
        );
    }
    text + "\n_dispatch.introduce(_functions)\n"
}

/// NumPy's name for the type of its elements.
fn dtype(parameter: &Parameter) -> String {
    let ty = parameter.ty.to_token_stream().to_string();
    let ty = ty.rsplit([' ', ':']).next().unwrap_or_default().replace("size", "64");
    let kinds = [("bf", "bfloat"), ("f", "float"), ("i", "int"), ("u", "uint")];
    kinds
        .iter()
        .find_map(|(short, long)| Some(format!("{long}{}", ty.strip_prefix(short)?)))
        .unwrap_or(ty)
}

fn part(function: &Function, part: &Part) -> String {
    match part {
        Part::Fixed(side) => side.to_string(),
        Part::Whole(of)
            if function.index_of(of).is_ok_and(|index| !function.parameters[index].is_array()) =>
        {
            name(of)
        }
        Part::Whole(of) => format!("*{}.shape", name(of)),
        Part::Axes { of, start, end } => format!(
            "*{}.shape[{start}:{}]",
            name(of),
            end.map(|end| end.to_string()).unwrap_or_default()
        ),
        // A slice, so that a missing axis is left for Rust to report.
        Part::Axis { of, index: -1 } => format!("*{}.shape[-1:]", name(of)),
        Part::Axis { of, index } => format!("*{}.shape[{index}:{}]", name(of), index + 1),
    }
}
