//! Prints a legalised module as NVVM IR.
//!
//! For the typed-pointer dialect, every pointer is an `i8*` of its address space and is cast where
//! it is used, so two pointer types can never disagree.

mod constants;
mod function;
mod image;
mod names;
mod types;

pub use function::FUNCTION_ATTRIBUTES;
pub use image::Image;

use crate::{
    llvm::{Module, Space, Value},
    reach::Reach,
};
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

pub fn module(module: &Module, dialect: Dialect) -> String {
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
    sections.extend(functions.iter().map(|&function| printer.function(function)));
    sections.push(printer.metadata(&functions));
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

    fn metadata(&self, functions: &[Value]) -> String {
        let kernels: Vec<_> = functions.iter().filter(|function| function.is_kernel()).collect();
        let ids = list((0..kernels.len()).map(|index| format!("!{}", index + 2)));
        let mut text = format!(
            "!nvvmir.version = !{{!0}}\n!nvvm.annotations = !{{{ids}}}\n!0 = !{{i32 2, i32 0}}\n!1 = !{{}}\n"
        );
        for (index, &kernel) in kernels.into_iter().enumerate() {
            text += &format!(
                "!{} = !{{{} @{}, !\"kernel\", i32 1}}\n",
                index + 2,
                self.own_pointer_type(kernel),
                self.names[&kernel]
            );
        }
        text
    }
}

/// The empty metadata node, as numbered above.
const EMPTY_NODE: &str = "!1";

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
