//! Prints a legalised module as NVVM IR.
//!
//! For the typed-pointer dialect, every pointer is an `i8*` of its address space and is cast where
//! it is used, so two pointer types can never disagree.

mod constants;
mod function;
mod image;
mod lines;
mod names;
mod types;

pub use function::FUNCTION_ATTRIBUTES;
pub use image::Image;

use crate::{
    Options,
    llvm::{Module, Space, Value},
    reach::Reach,
};
use lines::Lines;
use std::collections::HashMap;
use warpkiln_toolkit::NvvmArch;

const HEADER: &str = "\
target datalayout = \"e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64\"
target triple = \"nvptx64-nvidia-cuda\"
";

/// libnvvm holds two compilers, and picks one by architecture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// LLVM 7, below compute_100.
    TypedPointers,
    /// A recent LLVM, from compute_100.
    OpaquePointers,
}

impl Dialect {
    pub fn of(arch: NvvmArch) -> Self {
        if arch.capability() < 100 { Self::TypedPointers } else { Self::OpaquePointers }
    }
}

struct Printer {
    dialect: Dialect,
    names: HashMap<Value, String>,
    images: HashMap<Value, Image>,
}

/// The NVVM IR version, and the empty node.
const FIXED_METADATA: &str =
    "!nvvmir.version = !{!0}\n!0 = !{i32 2, i32 0, i32 3, i32 1}\n!1 = !{}\n";
const EMPTY_NODE: &str = "!1";
const FIRST_FREE_NODE: usize = 2;

pub fn empty_module() -> String {
    format!("{HEADER}{FIXED_METADATA}")
}

pub fn module(module: &Module, options: &Options) -> String {
    let dialect = Dialect::of(options.arch);
    let globals = Reach::of(module).globals;
    let (functions, variables): (Vec<Value>, Vec<Value>) =
        globals.iter().partition(|global| global.is_function());
    let image =
        |&variable| (variable, Image::of(module, variable).expect("the allow-list passed it"));
    let printer = Printer {
        dialect,
        names: names::assign(&globals, dialect),
        images: variables.iter().map(image).collect(),
    };

    let mut sections = vec![HEADER.to_owned()];
    sections.extend(variables.iter().map(|&variable| printer.variable(variable)));
    let kernels: Vec<_> =
        functions.iter().copied().filter(|function| function.is_kernel()).collect();
    let mut lines = options.line_info.then(|| Lines::new(FIRST_FREE_NODE + kernels.len()));
    sections.extend(functions.iter().map(|&function| printer.function(function, lines.as_mut())));
    sections.extend([FIXED_METADATA.into(), printer.annotations(&kernels)]);
    sections.extend(lines.map(Lines::finish));
    sections.join("\n")
}

impl Printer {
    fn variable(&self, variable: Value) -> String {
        let space = variable.ty().space().unwrap_or(Space::Global) as u32;
        let linkage = if variable.is_local() { "internal " } else { "" };
        let host_writes =
            if variable.is_externally_initialized() { "externally_initialized " } else { "" };
        let keyword = if variable.is_immutable() { "constant" } else { "global" };
        let image = &self.images[&variable];
        format!(
            "@{} = {linkage}addrspace({space}) {host_writes}{keyword} {} {}, align {}\n",
            self.names[&variable],
            self.image_type(image),
            self.image_value(image),
            image.align
        )
    }

    fn annotations(&self, kernels: &[Value]) -> String {
        let numbered = || kernels.iter().zip(FIRST_FREE_NODE..);
        let mut text = format!(
            "!nvvm.annotations = !{{{}}}\n",
            list(numbered().map(|(_, id)| format!("!{id}")))
        );
        for (kernel, id) in numbered() {
            let (ty, name) = (self.own_pointer_type(*kernel), &self.names[kernel]);
            text += &format!("!{id} = !{{{ty} @{name}, !\"kernel\", i32 1}}\n");
        }
        text
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// Bytes as the inside of a quoted LLVM string.
fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => text.push(byte.into()),
            _ => text += &format!("\\{byte:02X}"),
        }
    }
    text
}
