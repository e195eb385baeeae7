//! Rust functions for C++ kernels to call.
//!
//! nvcc makes the PTX of whatever LTOIR it links. Given our IR, it would fuse Rust's floats, and none of the repairs in
//! `ptx/` would be made. So each function is compiled to PTX here, and the LTOIR holds that as inline assembly. nvcc
//! inlines it, and ptxas optimises it with its caller.
//!
//! To need no rewriting, the function's body has no parameters. Comments stand for the words that come and go:
//!
//! ```text
//! .func __warpkiln_export_twice() {         define float @twice(float %x) {
//!   // warpkiln input 0 %r1                   asm "{ mov.b32 %input0, $1;
//!   add.rn.f32 %r2, %r1, %r1;                        { mov.b32 %r1, %input0; add.rn.f32 %r2, %r1, %r1;
//!   // warpkiln output 0 %r2                           mov.b32 %output0, %r2; bra $L__return; }
//!   ret;                                             $L__return: mov.b32 $0, %output0; }"
//! }                                         }
//! ```

use super::calls::{as_in_cpp, extensions};
use crate::llvm::{Attribute, Builder, Linkage, Module, Place, Type, TypeKind, Value};
use warpkiln_abi::symbols::VISIBLE_SECTION;
use warpkiln_ptx::{Function, Kind, Ptx, Statement, without_heading};

const BODY: &str = "__warpkiln_export_";
const MARK: &str = "// warpkiln ";
/// nvcc takes assembly for one instruction, and would copy a function of any length into every caller.
const MOST_INLINED_STATEMENTS: usize = 1000;

pub struct Export {
    pub name: String,
    ty: Type,
    extensions: Vec<(Place, Attribute)>,
}

/// Gives each visible function a body with no parameters, and lets the kernels go.
pub fn detach(module: &Module) -> Vec<Export> {
    let mut functions = module.definitions();
    functions
        .iter()
        .filter(|each| each.is_kernel())
        .for_each(|kernel| kernel.set_linkage(Linkage::Internal));
    functions.retain(|each| each.is_function() && each.section() == VISIBLE_SECTION);
    functions.sort_by_cached_key(|function| function.name());
    let detach = |function: Value| {
        let body = module
            .add_function(&format!("{BODY}{}", function.name()), Type::function(Type::void(), &[]));
        body.set_section(VISIBLE_SECTION);
        function.set_section("");
        function.set_linkage(Linkage::Internal);

        let (builder, mut count) = (Builder::at_end(body.append_block()), 0..);
        let mut input = |word: Type| {
            let text = format!("{MARK}input {} $0", count.next().unwrap_or_default());
            builder.asm(&text, &format!("={}", constraint(word)), word, &[])
        };
        let params = function.value_type().signature().1.into_iter();
        let arguments = Vec::from_iter(params.map(|ty| from_words(&builder, ty, &mut input)));
        let result = builder.call(function, &arguments);
        result.add_flags(&["alwaysinline"]);
        for (index, word) in to_words(&builder, result).into_iter().enumerate() {
            builder.asm(
                &format!("{MARK}output {index} $0"),
                constraint(word.ty()),
                Type::void(),
                &[word],
            );
        }
        builder.ret_nothing();
        Export {
            name: function.name(),
            ty: as_in_cpp(function.value_type()),
            extensions: extensions(function),
        }
    };
    functions.into_iter().map(detach).collect()
}

/// No host looks for these, and another library would have the same names.
pub fn hide_variables(module: &Module) {
    let variables = module.definitions().into_iter().filter(|global| !global.is_function());
    variables.for_each(|variable| variable.set_linkage(Linkage::Internal));
}

/// Returns the functions that C++ calls, and the PTX that must come before them.
pub fn wrap(like: &Module, text: &str, exports: &[Export]) -> (Module, String) {
    let (module, ptx, mut rest) = (Module::empty_like(like), Ptx::parse(text), text.to_owned());
    for export in exports {
        let is_its = |body: &&Function| body.name.strip_prefix(BODY) == Some(&export.name);
        let body = ptx.functions.iter().find(is_its).expect("libnvvm keeps a visible function");
        // libnvvm moves a shared variable into the one function that uses it, and each inlined copy would have its own.
        let (shared, code): (Vec<_>, Vec<_>) =
            body.body.iter().partition(|each| each.text.starts_with(".shared"));
        let shared: String = shared.iter().map(|each| format!("{}\n", each.text)).collect();
        rest = rest.replacen(&body.to_string(), &shared, 1);

        let function = module.add_function(&export.name, export.ty);
        export.extensions.iter().for_each(|&(place, attribute)| function.add(place, attribute));
        function.add_flags(&[
            "convergent",
            if code.len() > MOST_INLINED_STATEMENTS { "noinline" } else { "alwaysinline" },
        ]);
        define(function, &code);
    }
    (module, without_heading(&rest))
}

fn define(function: Value, code: &[&Statement]) {
    let (builder, result) =
        (Builder::at_end(function.append_block()), function.value_type().signature().0);
    let inputs =
        Vec::from_iter(function.params().into_iter().flat_map(|param| to_words(&builder, param)));
    let outputs = word_types(result);
    let words = [("output", &outputs), ("input", &inputs.iter().map(|word| word.ty()).collect())];
    let words = Vec::from_iter(words.iter().flat_map(|(role, types)| {
        types.iter().enumerate().map(move |(index, &ty)| (format!("%{role}{index}"), ty))
    }));

    // The operands are named outside the body's braces, where its own registers cannot hide them.
    let (mut before, mut after) = (String::new(), String::new());
    for (operand, (register, ty)) in words.iter().enumerate() {
        let bits = ty.bits();
        before += &format!(".reg .b{bits} {register};\n");
        match operand < outputs.len() {
            true => after += &format!("mov.b{bits} ${{{operand}}}, {register};\n"),
            false => before += &format!("mov.b{bits} {register}, ${{{operand}}};\n"),
        }
    }
    let statement = |statement: &&Statement| {
        let marked = statement.text.split_once(MARK).filter(|_| statement.kind == Kind::Assembly);
        if let Some([role, index, own, ..]) =
            marked.map(|(_, rest)| Vec::from_iter(rest.split_whitespace())).as_deref()
        {
            let register = format!("%{role}{index}");
            let bits = words
                .iter()
                .find(|(name, _)| *name == register)
                .expect("both sides have the same words")
                .1
                .bits();
            let [to, from] = if *role == "input" { [own, &*register] } else { [&*register, own] };
            return format!("mov.b{bits} {to}, {from};\n");
        }
        match statement.instruction().filter(|each| matches!(each.opcode, "ret" | "ret.uni")) {
            Some(end) => format!("{} bra $L__return;\n", end.guard),
            None => format!("{}\n", statement.text),
        }
    };
    let code =
        (code.iter().map(statement).collect::<String>() + "$L__return:\n").replace('$', "$$");

    let constraints = words.iter().enumerate().map(|(operand, (_, ty))| {
        format!("{}{},", if operand < outputs.len() { "=" } else { "" }, constraint(*ty))
    });
    let ty = match outputs[..] {
        [] => Type::void(),
        [only] => only,
        _ => Type::structure(&outputs),
    };
    let call = builder.asm(
        &format!("{{\n{before}{code}{after}}}"),
        &(constraints.collect::<String>() + "~{memory}"),
        ty,
        &inputs,
    );
    call.add_flags(&["convergent"]);
    if outputs.is_empty() {
        return builder.ret_nothing();
    }
    let mut results =
        if outputs.len() == 1 { vec![call] } else { builder.unpack(call) }.into_iter();
    builder
        .ret(from_words(&builder, result, &mut |_| results.next().expect("there is one for each")));
}

fn constraint(word: Type) -> &'static str {
    if word.bits() == 32 { "r" } else { "l" }
}

/// A value crosses as integers of 32 and 64 bits.
fn word_types(ty: Type) -> Vec<Type> {
    match ty.kind() {
        TypeKind::Void => Vec::new(),
        TypeKind::Array(..) | TypeKind::Struct { .. } => {
            ty.members().into_iter().flat_map(word_types).collect()
        }
        _ if ty.bits() <= 32 => vec![Type::int(32)],
        _ => vec![Type::int(64); ty.bits().div_ceil(64) as usize],
    }
}

fn to_words(builder: &Builder, value: Value) -> Vec<Value> {
    match value.ty().kind() {
        TypeKind::Void => Vec::new(),
        TypeKind::Array(..) | TypeKind::Struct { .. } => {
            builder.unpack(value).into_iter().flat_map(|member| to_words(builder, member)).collect()
        }
        _ => builder.split(builder.to_bits(value), word_types(value.ty())[0].bits()),
    }
}

fn from_words(builder: &Builder, ty: Type, next: &mut dyn FnMut(Type) -> Value) -> Value {
    match ty.kind() {
        TypeKind::Array(..) | TypeKind::Struct { .. } => {
            let members = ty.members().into_iter().map(|member| from_words(builder, member, next));
            builder.pack(ty, &Vec::from_iter(members))
        }
        _ => {
            builder.bits_as(builder.join(&Vec::from_iter(word_types(ty).into_iter().map(next))), ty)
        }
    }
}
